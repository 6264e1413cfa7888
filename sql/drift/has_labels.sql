-- Whether a run has read a file with labels, or may have scored one.
select count(*) > 0
from record.sources
where task = $task and len(labels) > 0 and (
    run_id = $run_id
    or (split = 'new' and last_key >= (select min(doc_key) from record.answers where run_id = $run_id))
)
