-- The answers that a chunk's new ones take the place of.
select doc_key, run_id as answer_run_id
from internal.standing_answers
where doc_key in (from chunk)
