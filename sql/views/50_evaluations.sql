-- One row per model and labelled document that it answered without having learnt from it.
with from_training as (
    select
        model_id, doc_key, predicted, round(confidence::double, 6) as confidence, status, stage,
        run_id, started_at as scored_at, role, fold
    from record.evaluated_rows
    join record.run_starts using (run_id)
),

from_scoring as (
    select answers.* exclude (task)
    from internal.answers as answers
    semi join internal.labelled using (doc_key)
    anti join record.superseded using (doc_key)
    anti join record.learnt_rows using (model_id, doc_key)
    anti join record.evaluated_rows using (model_id, doc_key)
    qualify row_number() over (partition by model_id, doc_key order by answers.run_id desc) = 1
)

select
    task,
    doc_id,
    text,
    label,
    predicted,
    confidence,
    status,
    stage,
    model_id,
    run_id,
    scored_at,
    role,
    fold,
    label is not distinct from predicted as correct,  -- Whether the answer is exactly right.
    origin is not distinct from 'review' as reviewed,
    doc_key
from (from from_training union all by name from from_scoring)
join internal.labelled using (doc_key)
