insert into record.document_versions by name
select
    * exclude (position),
    $first_key + position as doc_key,
    $source_id as source_id,
    $task as task,
    $run_id as run_id
from incoming
anti join settled using (position)
