-- One row per version of a new document, loaded before a time, that never got a label.
select
    task, doc_key, id_hash, text_hash, extra_hash,
    doc_key not in (select doc_key from record.superseded) as is_current
from internal.versions
where task = coalesce($task, task)
    and split = 'new'
    and label is null
    and not is_retired
    and run_id in (select run_id from record.run_starts where started_at < $before::timestamptz)
