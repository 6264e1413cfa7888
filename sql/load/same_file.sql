-- One row per earlier reading of this very content, oldest first. Scoring a file that is in train
-- or test leaves it there, so such a reading does not count.
select source_id, run_id, path, reading, split, first_key, last_key
from record.sources
where task = $task and checksum = $checksum and sheet is not distinct from $sheet
qualify command = 'load' or not bool_or(split <> 'new') over (order by source_id)
order by source_id
