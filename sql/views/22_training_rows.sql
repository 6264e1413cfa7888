-- One row per model and document that it learnt from.
select
    task,
    model_id,
    doc_id,
    text,
    learnt.label,  -- The label that the model was taught.
    learnt.run_id,
    doc_key
from record.learnt_rows as learnt
join record.document_versions using (doc_key)
