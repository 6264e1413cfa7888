-- One row per text among a task's latest unlabelled documents, unless some copy of it has a label.
-- The order is that of a hash, so any first rows are a fair sample.
with latest as (
    select doc_key, text_hash, text_bytes, run_id
    from internal.documents
    join (select run_id, started_at from record.run_starts) using (run_id)
    where task = $task and doc_key >= $first and label is null and split <> 'test' and text_bytes > 0
        and ($since is null or coalesce(created_at, started_at) >= $since::timestamptz)
    order by doc_key desc
    limit $most
),

known as (
    select text_hash
    from internal.labelled
    anti join record.superseded using (doc_key)
    where task = $task
)

select
    max(doc_key) as doc_key,
    text_hash,
    max(text_bytes) as text_bytes,
    max(run_id) as run_id,
    count(*) as copies
from latest
anti join known using (text_hash)
group by text_hash
order by text_hash
