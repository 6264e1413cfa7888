-- One row per task: its documents, and its production model.
with counts as (
    select
        task,
        count(*) filter (split = 'train') as train,
        count(*) filter (split = 'test') as test,
        count(*) filter (split = 'new') as new,
        count(*) filter (split = 'new' and doc_key > coalesce(mark, 0)) as pending
    from internal.documents
    left join (select task, max(doc_key) as mark from record.watermarks group by task) using (task)
    group by task
),

production as (
    select
        model_cards.task,
        model_id,
        kind,
        (card ->> '$.holdout_accuracy')::double as holdout_accuracy
    from record.model_cards as model_cards
    semi join internal.production using (model_id)
)

select task, coalesce(columns('^(train|test|new|pending)$'), 0) as "\0", model_id, kind, holdout_accuracy
from internal.tasks
left join counts using (task)
left join production using (task)
where task = coalesce($task, task)
order by task
