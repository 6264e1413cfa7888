-- One row per model that erased documents have taught, now or earlier, or may have: how many of
-- its training rows are gone, or null if they are not known, and the tasks whose texts it reads.
-- A copy of a model, imported into any task, shares the original's fate.
with erased_earlier as (
    select thinned_run_id as run_id, sum(deleted) as deleted
    from record.deletions
    join record.run_starts using (run_id)
    where table_name in ('learnt_rows', 'studied_rows') and command = 'forget'
    group by thinned_run_id
),

-- Pruning is routine, and must not change how a model in production answers.
erased_now as (
    select model_id, count(*) as deleted
    from (
        select model_id, doc_key from record.learnt_rows
        union all
        select model_id, doc_key from record.studied_rows where not $pruning
    )
    semi join erased using (doc_key)
    group by model_id
),

models as (
    select
        model_id,
        card,
        max(if(training_seconds is not null, coalesce(erased_now.deleted, 0) + coalesce(erased_earlier.deleted, 0), null))
            over copies as lost_rows,
        list_sort(list_distinct(list(task) over copies)) as tasks
    from record.model_cards
    left join erased_earlier using (run_id)
    left join erased_now using (model_id)
    window copies as (partition by checksum)
)

select model_id, card, lost_rows::bigint as lost_rows, list_sort(list_distinct(list_append(tasks, $task))) as tasks
from models
where lost_rows is null or (lost_rows > 0 and ($task is null or $task in tasks))
order by model_id
