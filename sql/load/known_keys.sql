-- The stored versions whose id has the hash of an incoming one.
select doc_key
from record.document_versions
where task = $task and id_hash in (select id_hash from incoming)
