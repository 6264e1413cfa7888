-- One row per model, document and known term: the bag of words, worked out from the tokens.
with candidates as (
    select
        task, model_id, doc_id, doc_key, family,
        unnest(ngrams(tokens, case when family = 'words' then ' ' else '' end, 1, 3)) as ngram
    from internal.token_lists
    union all
    select task, model_id, doc_id, doc_key, 'subwords', unnest(subwords(token, 5))
    from model_tokens
    where family = 'words'
),

counts as (
    select task, model_id, doc_id, doc_key, family, term, term_id, idf, count(*) as count
    from (select *, struct_extract(ngram, 'term') as term from candidates)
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
