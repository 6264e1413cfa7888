-- One row per class, with the number of texts that a model learnt it from.
with taught as (
    select unnest(label_list(label, $separator::varchar)) as label
    from training_rows
    where model_id = $model_id
)

select label, count(*) as count
from taught
group by label
order by count desc, label
