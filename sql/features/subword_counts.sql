-- One row per subword and class in a batch.
with pieces as (
    select code, unnest(subwords(word, $longest)).term as term
    from spellings
),

per_text as (
    select doc, term, count(*) as count
    from token_table
    join pieces on code = first
    group by doc, term
)

select term, class, count(*) as documents, sum(count)::bigint as occurrences
from per_text
join classes using (doc)
group by term, class
