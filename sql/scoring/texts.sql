-- One row per document of a batch. The range lets the scan skip the rest of the table.
select doc_key, text, created_at::date as day
from record.document_versions
where doc_key between $first and $last and ($unbroken or doc_key in (from wanted))
