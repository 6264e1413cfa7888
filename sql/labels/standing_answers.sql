-- One row per wanted document that has a production answer.
select
    doc_key,
    model_id,
    predicted as answer,
    confidence as sureness,
    needs_review(status, confidence) as is_unsure
from internal.standing_answers
where doc_key in (select doc_key from wanted)
