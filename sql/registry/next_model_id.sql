-- A pruned model keeps its number for good.
select coalesce(max(model_id), 0) + 1
from (
    select model_id from record.model_cards
    union all
    select model_id from record.pruned_models
)
