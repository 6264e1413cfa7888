-- One row per measure of each task's last night.
select task, run_id, measure, coalesce(as_answer, label) as label, value, baseline, alarm
from internal.measurements
left join internal.present_names on stored_by = judged_by and stored = label
where night_id in (
    select max(night_id) from record.nights where task = coalesce($task, task) group by task
)
order by task, measure
