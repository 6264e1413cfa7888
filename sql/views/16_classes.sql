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

thresholds as (
    select task, label, threshold
    from internal.thresholds
    join internal.production using (model_id)
)

select
    classes.task,
    classes.label,  -- The class.
    description,  -- What it means, if that was declared.
    coalesce(documents, 0) as documents,  -- How many documents for training or testing have it.
    coalesce(own.threshold, general.threshold) as threshold  -- In production, an answer of this class with less confidence goes to review.
from (
    from counted
    full join (select task, class as label, description from internal.declared) using (task, label)
) as classes
left join thresholds as own on own.task = classes.task and own.label = classes.label
left join (from thresholds where label is null) as general on general.task = classes.task
