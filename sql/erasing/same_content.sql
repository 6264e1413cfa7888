-- The chosen sources and those of the chosen runs, and the same content wherever else it was read.
with chosen as (
    select checksum, sheet, list_contains($sources::integer[], source_id) as every_sheet
    from record.sources
    where task = $task and (every_sheet or list_contains($runs::integer[], run_id))
)

select source_id
from record.sources as sources
semi join chosen
    on sources.checksum = chosen.checksum and (every_sheet or sources.sheet is not distinct from chosen.sheet)
where task = $task
