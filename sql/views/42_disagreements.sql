-- One row per document and pair of models that scored it differently.
with latest as (
    from internal.answers
    qualify row_number() over (partition by doc_key, model_id order by run_id desc) = 1
)

select
    older.task,
    doc_id,
    text,
    label,
    older.model_id,  -- The older of the two models.
    older.predicted,  -- Its answer.
    older.confidence,  -- Its confidence.
    newer.model_id as other_model_id,  -- The newer model.
    newer.predicted as other_predicted,  -- Its answer.
    newer.confidence as other_confidence,  -- Its confidence.
    doc_key
from latest as older
join latest as newer using (doc_key)
join internal.documents using (doc_key)
where older.model_id < newer.model_id and older.predicted is distinct from newer.predicted
