-- One row per document in scope that the challenger has not answered yet: one that is new or has
-- a production answer, and was loaded or answered by the given run or since the given time.
with history as (
    select
        doc_key,
        bool_or(model_id = $model_id) as done,
        bool_or(run_id = $run) as in_run,
        max(scored_at) filter (role = 'production') as scored_at
    from internal.answers
    where task = $task and doc_key between $low and $high
    group by doc_key
)

select doc_key, text_bytes
from internal.documents as documents
join record.run_starts using (run_id)
left join history using (doc_key)
where documents.task = $task
    and doc_key between $low and $high
    and (split = 'new' or scored_at is not null)
    and done is not true
    and ($run is null or run_id = $run or in_run)
    and ($since is null or greatest(started_at, scored_at) >= $since::timestamptz)
