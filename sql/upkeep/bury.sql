-- What is kept of the doomed documents, to know them if they come again.
insert into record.tombstones by name
select $run_id as run_id, task, doc_key, id_hash, text_hash, text_bytes
from doomed
