-- One row per change of the task's production model, oldest first.
select model_id, action, changed_at
from record.production_changes
where task = $task
order by run_id
