-- One row per document that the task's last scoring with any work answered, together with those
-- of the unfinished runs that it carried on from.
with own as (
    select run_id
    from record.scorings
    where task = $task and role = 'production'
),

latest as (
    select max(run_id) as run_id
    from record.answers
    where run_id in (from own)
),

earlier as (
    select coalesce(max(run_id), 0) as run_id
    from record.run_ends
    where run_id in (from own) and status = 'ok' and run_id < (from latest)
        and (counts ->> '$.scored')::bigint > 0
)

select doc_key, text_bytes, source_id
from internal.documents
where doc_key in (
    select doc_key from record.answers where run_id in (from own) and run_id > (from earlier)
)
