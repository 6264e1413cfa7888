-- One row per alarm that a production model has raised since it came, and that nobody has cleared.
with changes as (
    select task, run_id, model_id is distinct from lag(model_id) over (partition by task order by run_id) as is_new
    from record.production_changes
),

arrivals as (
    select task, max(run_id) as arrived from changes where is_new group by task
)

select task, night_id, run_id, day, measure, coalesce(as_answer, label) as label, value, baseline, judged_by
from internal.measurements
semi join internal.production using (model_id)
join arrivals using (task)
left join internal.present_names on stored_by = judged_by and stored = label
where alarm and judged_by > arrived and task = coalesce($task, task)
order by task, night_id, measure
