-- One row per wanted document that lacks an answer: the challenger's if there is one, or else a
-- production answer.
select doc_key, text_bytes
from record.document_versions
where doc_key in (from wanted) and doc_key not in (
    select doc_key
    from internal.answers
    where doc_key in (from wanted) and coalesce(model_id = $shadow_model, role = 'production')
)
