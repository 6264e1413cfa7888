-- One row per change of a task's classes that stood at some run, or stands now. The oldest come first.
select run_id, action, label, new_label
from record.class_changes
where task = $task
    and run_id <= coalesce($as_of, run_id)
    and run_id not in (select undone_run_id from record.undone_runs where run_id <= coalesce($as_of, run_id))
order by run_id
