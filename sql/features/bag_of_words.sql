-- One row per text and term, weighted.
with counts as (
    select doc, term_id, count(*) as count
    from matches
    group by doc, term_id
),

weights as (
    select
        doc,
        term_id,
        raw_weight($weighting, count, idf) as weight,
        squared_length($weighting, count, idf) as square
    from counts
    join terms using (term_id)
),

lengths as (
    select doc, coalesce(sqrt(sum(square)), 1) as length
    from weights
    group by doc
)

select doc, term_id, (weight / length)::float as weight
from weights
join lengths using (doc)
