-- One row per model, document and known term: the bag of words, worked out from the tokens.
with neighbours as (
    select
        *,
        case when family = 'words' then ' ' else '' end as gap,
        lead(token, 1) over text_order as second,
        lead(token, 2) over text_order as third
    from model_tokens
    window text_order as (partition by task, model_id, doc_id, doc_key, family order by position)
),

words as (
    select task, model_id, doc_id, doc_key, token as word
    from model_tokens
    where family = 'words'
),

candidates as (
    select
        task, model_id, doc_id, doc_key, family,
        unnest([token, token || gap || second, token || gap || second || gap || third]) as term
    from neighbours
    union all
    select task, model_id, doc_id, doc_key, 'subwords', term
    from subwords(words, 5)
),

counts as (
    select task, model_id, doc_id, doc_key, family, term, term_id, idf, count(*) as count
    from candidates
    join record.model_terms using (model_id, family, term)
    group by all
),

weights as (
    select
        counts.*,
        card ->> '$.settings.weighting' as weighting,
        term_frequency(weighting, count) * case when is_tf_idf(weighting) then idf else 1 end as raw,
        -- Under the additive weighting, a repeat lengthens a text no more than a new term would.
        case when weighting = 'additive' then raw * idf else raw * raw end as square
    from counts
    join record.model_cards using (model_id)
)

select
    task,
    model_id,
    doc_id,
    family,
    shown_term(family, term) as term,
    count,
    raw / case when is_tf_idf(weighting) then sqrt(sum(square) over text_terms) else 1 end as weight,
    term_id,
    doc_key
from weights
window text_terms as (partition by task, model_id, doc_id, doc_key, family)
