-- One row per reject of the task, with the name of its file's id column.
select source_id, member, line, doc_id, coalesce(raw, '') as raw, reading ->> '$.id' as id_column
from record.rejected_rows as rejects
join record.sources using (source_id)
where rejects.task = $task
