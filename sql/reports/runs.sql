-- The latest runs.
select run_id, command, task, status, started_at, round(epoch(finished_at - started_at), 1) as seconds
from runs
where task is not distinct from coalesce($task, task)
order by run_id desc
limit 8
