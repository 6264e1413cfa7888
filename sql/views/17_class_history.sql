-- One row per change of a class.
select
    changes.task,
    action,  -- rename, merge, retire, or restore for a retired name that is in use again.
    label,  -- The class, as it was called until then.
    new_label,  -- Its name from then on. Null if it was retired.
    "user",  -- The account that made the change.
    started_at as changed_at,  -- When it was made.
    run_id in (select undone_run_id from record.undone_runs) as undone,  -- Whether it was taken back.
    run_id
from record.class_changes as changes
join record.run_starts using (run_id)
