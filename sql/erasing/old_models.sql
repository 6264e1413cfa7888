-- One row per model from before a time that was never in production, and gave no answer that is kept.
with needed as (
    select model_id from record.production_changes
    union
    select model_id from internal.answers anti join pruned using (doc_key)
),

judged as (
    select
        model_id,
        tokenizing,
        task = coalesce($task, task)
            and model_id not in (from needed)
            and run_id in (select run_id from record.run_starts where started_at < $before::timestamptz)
            as old
    from record.model_cards
)

select model_id, tokenizing, bool_and(old) over (partition by tokenizing) as is_last_user
from judged
qualify old
