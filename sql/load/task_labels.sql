-- One row per class that was declared, or that a training or test file, a correction or a model names.
with mentions as (
    select run_id, unnest(labels) as label
    from record.sources
    where task = $task and split <> 'new'
    union all
    select distinct given_by, label from record.later_labels where task = $task and origin not in ('load', 'undo')
    union all
    select run_id, label from record.declared_classes where task = $task
    union all
    select run_id, unnest(card ->> '$.labels[*]')
    from record.model_cards
    where task = $task
),

present as (
    select unnest(label_list(present_label(label, stored, as_label), $separator::varchar)) as label
    from mentions
    left join internal.present_names on stored_by = run_id and stored = label
)

select distinct label
from present
where label is not null
order by label
