-- One row per role in which a model was evaluated.
with overall as (
    select distinct role, documents, accuracy, macro_f1
    from metrics
    where model_id = $model_id
),

accepted as (
    select
        role,
        avg((status = 'ok')::integer) as accepted,
        avg(correct::integer) filter (status = 'ok') as accepted_accuracy
    from evaluations
    where model_id = $model_id
    group by role
)

from overall
join accepted using (role)
order by role
