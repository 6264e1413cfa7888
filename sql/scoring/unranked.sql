-- One row per wanted document that this model answered without keeping as many classes.
select doc_key, text_bytes
from record.document_versions
where doc_key in (
    select doc_key
    from internal.answers
    where model_id = $model_id and status <> 'no_evidence' and doc_key in (from wanted)
    except
    select doc_key from internal.answer_scores where model_id = $model_id and rank = $top
)
