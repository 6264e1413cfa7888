insert into record.superseded by name
select doc_key, $run_id as run_id
from retired
