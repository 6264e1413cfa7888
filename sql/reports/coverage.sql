-- The accuracy of the most confident answers, as their share grows by hundredths.
with ranked as (
    select correct, ntile(100) over (order by confidence desc, doc_key) as step
    from evaluations
    where model_id = $model_id and role = $role
)

select
    (sum(count(*)) over so_far / sum(count(*)) over ())::double as coverage,
    (sum(sum(correct::integer)) over so_far / sum(count(*)) over so_far)::double as accuracy
from ranked
group by step
window so_far as (order by step)
order by step
