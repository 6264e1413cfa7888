-- One row per answer to a document of a batch: the challenger's if there is one, or else production's.
select doc_key, predicted, confidence, status, model_id, run_id
from internal.answers
where doc_key between $first and $last and ($unbroken or doc_key in (from wanted))
    and coalesce(model_id = $shadow_model, role = 'production')
