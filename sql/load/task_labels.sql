-- One row per class that was declared, or that a training or test file, a correction or a model names.
with mentions as (
    select unnest(labels) as label
    from record.sources
    where task = $task and split <> 'new'
    union all
    select unnest(label_list(label, $separator::varchar))
    from (select distinct label from record.later_labels where task = $task and origin <> 'load')
    union all
    select label from record.declared_classes where task = $task
    union all
    select unnest(card ->> '$.labels[*]')
    from record.model_cards
    where task = $task
)

select distinct label
from mentions
order by label
