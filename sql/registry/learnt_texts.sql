-- One row per text that a model learnt from, in the order in which it saw them.
select text
from record.document_versions
semi join (from record.learnt_rows where model_id = $model_id) using (doc_key)
order by text_hash
