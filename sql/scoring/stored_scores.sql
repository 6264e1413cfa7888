-- One row per wanted document, model and rank.
from internal.answer_scores
where doc_key in (from wanted) and rank <= $top
