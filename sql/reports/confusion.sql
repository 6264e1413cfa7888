-- One row per pair of classes. In a multi-label task, a label that was found pairs with itself,
-- and one that was missed pairs with each label that was wrongly given.
with sets as (
    select
        label_list(label, $separator::varchar) as truths,
        label_list(predicted, $separator::varchar) as answers,
        count
    from confusion
    where model_id = $model_id and role = $role
)

select truth as label, answer as predicted, sum(count)::bigint as count
from sets, unnest(truths) as t (truth), unnest(answers) as a (answer)
where truth = answer
    or not (list_contains(answers, truth) or coalesce(list_contains(truths, answer), false))
group by truth, answer
