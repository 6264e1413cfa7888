-- One row per model, document and known term: the bag of words, worked out from the tokens.
with candidates as (
    select
        task, model_id, doc_id, doc_key, family, family as source,
        struct_extract(
            unnest(ngrams(tokens, case when family = 'words' then ' ' else '' end, 1, 3)), 'term'
        ) as term
    from internal.token_lists
    union all
    select task, model_id, doc_id, doc_key, 'subwords', family, unnest(subwords(token, 5))
    from model_tokens
    where family = 'words'
),

counts as (
    select task, model_id, doc_id, doc_key, family, source, term, term_id, idf, count(*) as count
    from candidates
    join record.model_terms using (model_id, family, term)
    group by all
),

repetitions as (
    select model_id, doc_key, family as source, len(tokens) / len(list_distinct(tokens)) as repetition
    from internal.token_lists
),

weights as (
    select
        counts.*,
        card ->> '$.settings.weighting' as weighting,
        term_frequency(weighting, count) * case when is_tf_idf(weighting) then idf else 1 end as raw,
        case weighting
            when 'damped' then raw * idf * repetition
            when 'additive' then raw * idf
            else raw * raw
        end as square
    from counts
    join repetitions using (model_id, doc_key, source)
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
