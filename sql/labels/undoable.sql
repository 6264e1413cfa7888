-- What a run of a task did that might be taken back. No row if it has no such run.
select
    (select max(run_id) from record.undone_runs where undone_run_id = $run) as undone_by,
    (select max(action) from record.class_changes where run_id = $run) as action,
    (
        select min(later.run_id)
        from class_history as later
        join record.class_changes as own on own.label = later.new_label and own.run_id = $run
        where later.run_id > $run and not undone
    ) as name_taken_by,
    exists (from record.later_labels where run_id = $run and origin = 'undo') as is_undo,
    exists (from record.later_labels where given_by = $run and origin <> 'undo')
        or exists (from record.document_versions where run_id = $run and label is not null)
        as gave_labels
from record.run_starts
where run_id = $run and task = $task
