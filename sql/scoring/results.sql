-- One row per wanted document: the challenger's answer if there is one, or else production's.
with latest as (
    select doc_key, predicted, confidence, status, model_id
    from internal.answers
    where doc_key in (from wanted) and coalesce(model_id = $shadow_model, role = 'production')
    qualify row_number() over (partition by doc_key order by run_id desc) = 1
)

select latest.*, doc_id
from latest
join (from record.document_versions where doc_key in (from wanted)) using (doc_key)
