-- One row per alarm of a production model that nobody has cleared, in the order of the nights.
select task, night_id, run_id, day, measure, label, value, baseline, judged_by
from internal.measurements
semi join internal.production using (model_id)
where alarm and task = coalesce($task, task)
order by task, day nulls first, night_id, measure
