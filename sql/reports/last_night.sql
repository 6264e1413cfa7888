-- One row per measure of each task's last night.
select task, run_id, measure, coalesce(as_answer, label) as label, value, baseline, alarm
from internal.measurements
left join internal.present_names on stored_by = judged_by and stored = label
where night_id in (
    select arg_max(night_id, (coalesce(day, scored_at::date), night_id))
    from record.nights as nights
    join record.scorings using (run_id)
    where nights.task = coalesce($task, nights.task)
    group by nights.task
)
order by task, measure
