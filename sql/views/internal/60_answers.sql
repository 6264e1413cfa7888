-- One row per answer that score gave, without its document.
select
    task,
    doc_key,
    predicted,
    round(confidence::double, 6) as confidence,
    status::varchar as status,
    coalesce(answers.stage, scorings.stage) as stage,
    model_id,
    answers.run_id,
    scored_at,
    role
from record.answers as answers
join record.scorings as scorings on answers.run_id = scorings.run_id
