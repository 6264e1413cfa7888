-- One row per wanted document.
select doc_key, text
from record.document_versions
where doc_key in (select doc_key from wanted)
