-- One row per document of a batch.
select doc_key, doc_id
from record.document_versions
where doc_key between $first and $last and ($unbroken or doc_key in (from wanted))
