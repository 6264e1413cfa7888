-- One row per answer that score gave, without its document.
select
    task,
    doc_key,
    coalesce(as_answer, answers.predicted) as predicted,
    round(confidence::double, 6) as confidence,
    status::varchar as status,
    coalesce(answers.stage, scorings.stage) as stage,
    model_id,
    answers.run_id,
    scored_at,
    role,
    answers.predicted as predicted_then
from record.answers as answers
join record.scorings as scorings on answers.run_id = scorings.run_id
left join internal.present_names on stored_by = answers.run_id and stored = answers.predicted
