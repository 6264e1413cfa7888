-- One row per measure of each task's last night.
select task, run_id, measure, value, baseline, alarm
from drift
where run_id in (
    select max(run_id) from record.nights where task = coalesce($task, task) group by task
)
order by task, measure
