-- One row per term of one family that a fit keeps, from the counts of its batches.
with class_shares as (
    select class, count(*) / $texts as share
    from classes
    group by class
),

per_class as (
    select term, class, sum(documents) as documents, sum(occurrences)::double as occurrences
    from counts
    group by term, class
),

terms as (
    select
        term,
        sum(documents)::integer as documents,
        sum(occurrences) as total,
        round(sum(occurrences * occurrences / share) / total - total, 6) as chi_square
    from per_class
    join class_shares using (class)
    group by term
),

-- Terms seen in one text only help a small corpus, and merely weigh down a large one.
commonest as (
    from terms
    where documents >= coalesce($min_documents, (select if(count(*) > 100000, 2, 1) from terms))
    order by total desc, term
    limit $max_terms
),

selected as (
    from commonest
    order by chi_square desc, total desc, term
    limit coalesce($select_terms, $max_terms)
)

select term, documents, ln((1 + $texts) / (1 + documents)) + 1 as idf
from selected
order by total desc, term
