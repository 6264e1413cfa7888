-- The last run that took labels for texts drawn at random, or 0.
select coalesce(max(given_by), 0)
from record.later_labels
where task = $task and origin = 'random'
    and given_by not in (select undone_run_id from record.undone_runs)
