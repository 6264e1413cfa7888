-- One row per wanted answer of a run, with the text that it was given for.
select doc_id, text, text_hash, predicted_then as predicted, confidence, status, stage
from internal.answers as answers
join (from record.document_versions where doc_key in (from wanted)) using (doc_key)
where answers.run_id = $run_id and doc_key in (from wanted)
