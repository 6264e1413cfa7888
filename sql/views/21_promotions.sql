-- One row per change of a task's production model, or of that model's thresholds.
select
    changes.task,
    model_id,
    lag(model_id) over history as previous_model_id,  -- The model that it replaced.
    action,  -- first, promote, force, threshold or rollback.
    changed_at as promoted_at,  -- When the model went into production.
    lead(changed_at) over history as replaced_at,  -- When it left. Null if it is still there.
    reason,  -- The reason that was given.
    evidence,  -- The paired test against the previous model, as JSON.
    "user",  -- The account that made the change.
    run_id,
    thresholds  -- With the action threshold: what was asked for and what came of it, as JSON.
from record.production_changes as changes
join record.run_starts using (run_id)
window history as (partition by changes.task order by run_id)
