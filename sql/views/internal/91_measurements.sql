-- One row per night and measure, as it was last judged. It has no value if its labels were undone.
select
    task, model_id, nights.run_id, day,
    latest.* exclude (run_id) replace (coalesce(as_answer, label) as label),
    latest.run_id as judged_by
from (
    from record.measurements
    qualify row_number() over (partition by night_id, measure order by run_id desc) = 1
) as latest
join internal.nights as nights using (night_id)
left join internal.present_names on stored_by = latest.run_id and stored = label
where value is not null
