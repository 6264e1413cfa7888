-- One row per task that has a production model.
select task, arg_max(model_id, run_id) as model_id
from record.production_changes
group by task
