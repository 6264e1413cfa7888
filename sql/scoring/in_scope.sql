-- One row per document that a shadow run or a rescoring is about, in a range of keys: one that was
-- loaded or answered by the given run, or since the given time. `due` if it still needs its answer.
with history as (
    select
        doc_key,
        bool_or(model_id = $model_id) as answered,
        bool_or(run_id = $run) as in_run,
        arg_max(model_id, run_id) filter (role = 'production') as answered_by,
        max(scored_at) filter (role = 'production') as scored_at
    from internal.answers
    where task = $task and doc_key between $low and $high
    group by doc_key
)

select
    doc_key,
    text_bytes,
    source_id,
    case when $rescore then answered_by <> $model_id else answered is not true end as due
from internal.documents as documents
join record.run_starts using (run_id)
left join history using (doc_key)
where documents.task = $task
    and doc_key between $low and $high
    and (answered_by is not null or (split = 'new' and not $rescore))
    and ($run is null or run_id = $run or in_run)
    and ($since is null or greatest(started_at, scored_at) >= $since::timestamptz)
