-- One row per answer of a run. The size is null where its document is missing.
with answered as (
    select doc_key from record.answers where run_id = $run_id
)

select doc_key, text_bytes
from answered
left join (from record.document_versions where doc_key in (from answered)) using (doc_key)
