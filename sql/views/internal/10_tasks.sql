-- One row per task.
with mentions as (
    select task, label_separator from record.sources
    union all
    select task, card ->> '$.label_separator' from record.model_cards
    union all
    select task, null from record.declared_classes
)

select task, max(label_separator) as label_separator
from mentions
group by task
