-- The sources to forget: by path or run, and the same content wherever else it was read from.
create or replace temp table doomed_sources as
with named as (
    select checksum, sheet
    from record.sources
    where task = $task and (
        list_contains($paths::varchar[], path) or list_contains($runs::integer[], run_id)
    )
)

select source_id
from record.sources as sources
semi join named on sources.checksum = named.checksum and sources.sheet is not distinct from named.sheet
where task = $task
