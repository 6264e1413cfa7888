-- One row per class that a training or test file, a correction or a model of the task has named.
with mentions as (
    select unnest(labels) as label
    from record.sources
    where task = $task and split <> 'new'
    union all
    select unnest(label_list(label, $separator::varchar))
    from (select distinct label from record.later_labels where task = $task and origin <> 'load')
    union all
    select unnest(card ->> '$.labels[*]')
    from record.model_cards
    where task = $task
)

select distinct label
from mentions
order by label
