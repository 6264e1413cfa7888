-- One row per version that is chosen, has a chosen one's id, or is its row in a replaced or a
-- replacing file.
with linked as (
    select doc_key from chosen
    union
    select successor_key from record.superseded where doc_key in (from chosen)
    union
    select doc_key from record.superseded where successor_key in (from chosen)
)

select doc_key, doc_id, id_hash, text_hash, extra_hash
from record.document_versions
where task = $task
    and doc_id in (select doc_id from record.document_versions where doc_key in (from linked))
