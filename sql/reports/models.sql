-- One row per model, with its figures on held-out and on test rows.
with figures as (
    select
        model_id,
        max(accuracy) filter (role = 'holdout') as holdout_accuracy,
        max(macro_f1) filter (role = 'holdout') as holdout_macro_f1,
        max(accuracy) filter (role = 'test') as test_accuracy,
        max(macro_f1) filter (role = 'test') as test_macro_f1
    from metrics
    where role in ('holdout', 'test')
    group by model_id
)

select task, model_id, kind, in_production, figures.* exclude (model_id), size_bytes, trained_at
from models
left join figures using (model_id)
where task = coalesce($task, task)
order by task, model_id
