-- Whether any file that might have been scored by this run came with labels.
select count(*) > 0
from record.sources
where task = $task and split = 'new' and len(labels) > 0
    and last_key >= (select min(doc_key) from record.answers where run_id = $run_id)
