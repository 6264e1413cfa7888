-- One row per model.
select task, model_id, kind, in_production, size_bytes, trained_at, label_separator
from models
join internal.tasks using (task)
where task = coalesce($task, task)
order by task, model_id
