-- One row per model, role and pair of true and predicted label, on the rows that the task's models
-- have in common. A model that has less than a tenth of the leading one's rows has no part in that.
with answered as materialized (
    select task, model_id, role, doc_key, label, predicted
    from evaluations
    where role in ('holdout', 'test') and task = coalesce($task, task)
),

-- The production model if it was measured, and else the latest.
leaders as (
    select task, role, model_id, count(*) as rows
    from answered
    group by task, role, model_id
    qualify row_number() over (
        partition by task, role
        order by model_id in (select model_id from internal.production) desc, model_id desc
    ) = 1
),

shared as (
    from answered
    join (select role, doc_key, rows from answered join leaders using (task, role, model_id)) using (role, doc_key)
    qualify 10 * count(*) over (partition by model_id, role) >= rows
),

counted as (
    select *, count(*) over (partition by role, doc_key) as models from shared
),

common as (
    from counted
    qualify models = count(distinct model_id) over (partition by task, role)
)

select model_id, role, label, predicted, count(*) as count
from common
group by all
