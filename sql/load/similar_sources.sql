-- The earlier files that this one might be a changed copy of: those of its split and of a like
-- size. Nightly files pile up, so of those only five count, namesakes first and then the latest.
select run_id as run, path, first_key, last_key, parse_filename(path) = $name as namesake
from record.sources
where task = $task
    and split = $split
    and checksum <> $checksum
    and not has_ids
    and loaded > 0
    and (loaded <= 10 * $rows or namesake)
qualify split <> 'new' or row_number() over (order by namesake desc, source_id desc) <= 5
order by source_id desc
