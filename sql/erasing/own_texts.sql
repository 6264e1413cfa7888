-- One row per text of a document that was named by its id, unless a kept document has it too.
with others as (
    select text_hash
    from record.document_versions
    where task = $task
        and text_hash in (select text_hash from chosen where named)
        and doc_key not in (select doc_key from chosen)
)

select distinct text
from record.document_versions
where doc_key in (select doc_key from chosen where named) and text_hash not in (from others)
