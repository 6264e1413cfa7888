-- One row per version that has an asked id, came from a chosen file, or was answered by a chosen run.
select doc_key
from record.document_versions
where task = $task and (
    doc_id in (select doc_id from asked)
    or list_contains($sources::integer[], source_id)
    or list_contains($members::varchar[], member)
    or doc_key in (select doc_key from record.answers where list_contains($runs::integer[], run_id))
)
