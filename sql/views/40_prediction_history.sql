-- One row per answer that score ever gave, with the text that it was given for.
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
    role,  -- production, or shadow for a challenger's answer.
    doc_key
from internal.answers as answers
join internal.versions using (doc_key)
