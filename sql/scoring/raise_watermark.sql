insert into record.watermarks by name
select $run_id as run_id, $task as task, max(doc_key) as doc_key
from chunk
