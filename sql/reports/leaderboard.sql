-- One row per model of the task's latest comparison. The test accuracy has no say in the rank.
with tested as (
    select model_id, avg(correct::integer) as test_accuracy
    from evaluations
    where task = $task and role = 'test'
    group by model_id
)

select * exclude (task, run_id)
from leaderboard
left join tested using (model_id)
where run_id = (select max(run_id) from leaderboard where task = $task)
order by rank
