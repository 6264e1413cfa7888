-- Every version of the documents to forget. A file that was replaced gave its rows other ids, so
-- superseded versions also go by their text.
create or replace temp table doomed as
with chosen as (
    select id_hash, doc_id, text_hash
    from record.document_versions
    where task = $task and (
        doc_id in (select doc_id from asked)
        or source_id in (from doomed_sources)
        or list_contains($paths::varchar[], member)
        or doc_key in (select doc_key from record.answers where list_contains($runs::integer[], run_id))
    )
)

select task, doc_key, doc_id, id_hash, text_hash, text_bytes
from record.document_versions
where task = $task and (
    doc_id in (select doc_id from chosen)
    or (text_hash in (select text_hash from chosen) and doc_key in (select doc_key from record.superseded))
)
