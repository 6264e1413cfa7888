-- The models from before a time that were never in production and gave no answer that is kept.
create or replace temp table doomed_models as
with needed as (
    select model_id from record.production_changes
    union
    select model_id from internal.answers anti join doomed using (doc_key)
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

select model_id, tokenizing, bool_and(old) over (partition by tokenizing) as last_user
from judged
qualify old
