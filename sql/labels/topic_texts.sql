-- One row per document in a group of the latest discover.
select text_hash
from record.document_versions
where doc_key in (select doc_key from discoveries where task = $task and topic = $topic)
