-- A file that comes again adds no rejects, so none that were forgotten come back.
insert into record.rejected_rows by name
select *, $source_id as source_id, $task as task, $run_id as run_id
from incoming_rejects
where not exists (from record.sources where task = $task and checksum = $checksum and rejected > 0)
