-- One row per value of one of the input's other columns, the commonest first: how the model did on
-- the labelled documents that have it, and what production answered to the scored ones.
with judged as (
    select extra ->> $pointer as value, count(*) as evaluated, avg(correct::integer) as accuracy
    from evaluations
    where model_id = $model_id
    group by value
),

answered as (
    select
        extra ->> $pointer as value,
        count(*) as scored,
        avg((status <> 'ok')::integer) as unsure,
        avg(confidence) as confidence,
        mode(predicted order by predicted) as commonest
    from predictions
    where task = $task
    group by value
)

select
    coalesce(judged.value, answered.value) as value,
    coalesce(evaluated, 0) as evaluated,
    accuracy,
    coalesce(scored, 0) as scored,
    unsure,
    confidence,
    commonest
from judged
full join answered on judged.value is not distinct from answered.value
order by coalesce(evaluated, 0) + coalesce(scored, 0) desc, 1
