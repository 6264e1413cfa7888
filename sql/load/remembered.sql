-- One row per command that has read a file with named columns: the columns that it last chose.
select command, arg_max(choices, source_id)
from record.sources
where task = $task and choices is not null
group by command
