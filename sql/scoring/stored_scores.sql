-- One row per wanted document, model and rank.
select doc_key, model_id, rank, label, round(probability::double, 6) as probability
from record.answer_scores
where doc_key in (from wanted) and rank <= $top
