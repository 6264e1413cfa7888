-- A key from which on a task has so many documents that came without a label, or null if it has
-- fewer. Ranking all of them would take several times as long.
with blocks as (
    select min(doc_key) as first_key, count(*) as documents
    from record.document_versions
    where task = $task and label is null
    group by doc_key >> 16
)

select first_key
from blocks
qualify sum(documents) over (order by first_key desc) >= $count + (select count(*) from record.superseded)
order by first_key desc
limit 1
