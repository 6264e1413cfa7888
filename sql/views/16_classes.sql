-- One row per class that was declared, or that a document for training or testing has.
with counted as (
    select task, label, count(*) as documents
    from (
        select task, unnest(label_list(label, label_separator)) as label
        from internal.labelled
        anti join record.superseded using (doc_key)
        join internal.tasks using (task)
        where split <> 'new'
    )
    group by task, label
),

declared as (
    select task, label, arg_max(description, run_id) as description
    from record.declared_classes
    group by task, label
),

thresholds as (
    select production.task, (card ->> '$.decision.threshold')::double as threshold
    from internal.production as production
    join record.model_cards using (model_id)
)

select
    task,
    label,  -- The class.
    description,  -- What it means, if that was declared.
    coalesce(documents, 0) as documents,  -- How many documents for training or testing have it.
    threshold  -- In production, an answer of this class with less confidence goes to review.
from counted
full join declared using (task, label)
left join thresholds using (task)
