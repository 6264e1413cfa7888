-- One row per scored document: the latest production answer to its current text.
select
    answers.task,
    doc_id,
    text,
    label,
    predicted,
    confidence,
    status,
    stage,
    model_id,
    answers.run_id,
    scored_at,
    doc_key,
    created_at,
    coalesce(extra, '{}') as extra
from internal.standing_answers as answers
join internal.documents using (doc_key)
