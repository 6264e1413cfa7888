-- One row per subword and class in a batch.
with per_text as (
    select doc, term, count(*) as count
    from token_table
    join subwords(spellings, $longest) on code = first
    group by doc, term
)

select term, class, count(*) as documents, sum(count)::bigint as occurrences
from per_text
join classes using (doc)
group by term, class
