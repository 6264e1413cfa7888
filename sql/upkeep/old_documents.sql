-- The versions of new documents, loaded before a time, that never got a label.
create or replace temp table doomed as
select task, doc_key, doc_id
from internal.versions
where task = coalesce($task, task)
    and split = 'new'
    and label is null
    and run_id in (select run_id from record.run_starts where started_at < $before::timestamptz)
