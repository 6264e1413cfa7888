-- One row per earlier file without ids that the incoming one is compared with, the latest first.
with files as (
    select source_id, first_key, last_key - first_key + 1 as length, loaded, parse_filename(path) as name
    from record.sources
    where task = $task
        and split in ($split, 'new')
        and not has_ids
        and (loaded > 0 or source_id in (select source_id from record.known_rows))
),

aged as (
    select
        *,
        row_number() over latest_first as age,
        sum(length) over latest_first - length as rows_since,
        source_id = max(source_id) filter (name = $name) over () as is_last_namesake
    from files
    window latest_first as (order by source_id desc)
),

-- However old its file is, a forgotten row must not come back in a copy of it.
forgotten as (
    select doc_key
    from record.tombstones
    where task = $task and reason = 'forgotten' and text_hash in (select text_hash from incoming)
)

select source_id, first_key, length, loaded
from aged
where (age <= $most_files and rows_since < $most_rows)
    or is_last_namesake
    or exists (from forgotten where doc_key between first_key and first_key + length - 1)
order by source_id desc
