-- One row per row of a file that was a document already when the file came, with its state now.
with places as (
    select first_position + step as position, first_key + step as doc_key
    from (select *, unnest(range(length)) as step from record.known_rows where source_id = $source_id)
)

select position, doc_key, coalesce(reason, 'current') as state
from places
left join (select doc_key, min(reason) as reason from record.tombstones group by doc_key) using (doc_key)
