-- One row per document in scope whose production answer is from another model.
select doc_key, text_bytes
from internal.documents
semi join (
    from internal.standing_answers
    where task = $task
        and doc_key between $low and $high
        and model_id <> $model_id
        and scored_at >= coalesce($since::timestamptz, scored_at)
        and (run_id = coalesce($run, run_id) or doc_key in (
            select doc_key from record.document_versions where run_id = $run
        ))
) using (doc_key)
where doc_key between $low and $high
