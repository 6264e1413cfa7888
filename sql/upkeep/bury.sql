-- A short text, such as "thanks", is anyone's, and must not keep other people's rows out.
insert into record.tombstones by name
select $run_id as run_id, task, doc_key, id_hash, if(text_bytes >= 30, text_hash, null) as text_hash
from doomed
