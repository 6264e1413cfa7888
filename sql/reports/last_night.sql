-- One row per measure of each task's last night.
select task, run_id, measure, label, value, baseline, alarm
from internal.measurements
where night_id in (
    select arg_max(night_id, (coalesce(day, scored_at::date), night_id))
    from record.nights as nights
    join record.scorings using (run_id)
    where nights.task = coalesce($task, nights.task)
    group by nights.task
)
order by task, measure
