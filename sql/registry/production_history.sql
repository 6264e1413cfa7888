-- One row per change of the task's production model, oldest first.
select model_id, action, changed_at, thresholds_run_id
from record.production_changes
where task = $task
order by run_id
