-- What a run of a task did that might be taken back. No row if it has no such run.
select
    (select max(run_id) from record.undone_runs where undone_run_id = $run) as undone_by,
    (select max(action) from record.class_changes where run_id = $run) as action,
    exists (from record.later_labels where given_by = $run and origin <> 'undo')
        or exists (from record.document_versions where run_id = $run and label is not null)
        as gave_labels
from record.run_starts
where run_id = $run and task = $task
