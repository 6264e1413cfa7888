-- One row per model and document that it learnt from.
select
    task,
    model_id,
    doc_id,
    text,
    coalesce(as_answer, learnt.label) as label,  -- The label that the model was taught.
    learnt.run_id,
    doc_key
from record.learnt_rows as learnt
join record.document_versions using (doc_key)
left join internal.present_names on stored_by = learnt.run_id and stored = learnt.label
