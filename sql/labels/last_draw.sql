-- The last run that took labels for texts drawn at random, or 0.
select coalesce(max(run_id), 0)
from record.later_labels
where task = $task and origin = 'random'
