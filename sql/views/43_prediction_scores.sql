-- One row per document in predictions and one of its likeliest classes, where score --top kept them.
select
    answers.task,
    doc_id,
    rank,  -- 1 for the likeliest class.
    scores.label,  -- The class.
    probability,  -- The calibrated chance that the text has it.
    model_id,
    doc_key
from internal.answer_scores as scores
join internal.standing_answers as answers using (doc_key, model_id)
join internal.documents using (doc_key)
