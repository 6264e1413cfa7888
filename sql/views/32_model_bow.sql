-- One row per model, document and known term: the bag of words, worked out from the tokens.
with neighbours as (
    select
        *,
        if(family = 'words', ' ', '') as gap,
        lead(token, 1) over text_order as second,
        lead(token, 2) over text_order as third
    from model_tokens
    window text_order as (partition by task, model_id, doc_id, doc_key, family order by position)
),

candidates as (
    select
        task, model_id, doc_id, doc_key, family,
        unnest([token, token || gap || second, token || gap || second || gap || third]) as term
    from neighbours
    union all
    select task, model_id, doc_id, doc_key, 'subwords', unnest(subwords(token, 8))
    from model_tokens
    where family = 'words'
),

counts as (
    select task, model_id, doc_id, doc_key, family, term, term_id, idf, count(*) as count
    from candidates
    join record.model_terms using (model_id, family, term)
    group by all
),

weightings as (
    select model_id, card ->> '$.settings.weighting' as weighting
    from record.model_cards
)

select
    task,
    model_id,
    doc_id,
    family,
    term,
    count,
    raw_weight(weighting, count, idf)
        / coalesce(sqrt(sum(squared_length(weighting, count, idf)) over text_terms), 1) as weight,
    term_id,
    doc_key
from counts
join weightings using (model_id)
window text_terms as (partition by task, model_id, doc_id, doc_key, family)
