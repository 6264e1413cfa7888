-- The last telling encoding among a task's files. One curly quote makes a file Windows-1252.
select arg_max(encoding, source_id)
from (select source_id, lower(reading ->> '$.encoding') as encoding from record.sources where task = $task)
where not regexp_matches(encoding, '^utf|ascii|1252|latin.?1|8859.1$')
