-- Whether the production model was measured on too few rows to defend its place, and the candidate
-- has learnt from more labels, or from as many and from more unlabelled texts.
with taught as (
    select model_id, true as is_labelled from record.learnt_rows
    union all
    select model_id, false from record.studied_rows
),

gains as (
    select is_labelled, case model_id when $candidate then 1 else -1 end as gain
    from taught
    where model_id in ($candidate, $production)
)

select coalesce(
    (card ->> '$.holdout.documents')::integer < $least
        and (select [sum(gain * is_labelled::integer), sum(gain)] > [0, 0] from gains),
    false
)
from record.model_cards
where model_id = $production
