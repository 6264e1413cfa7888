-- One row per content that a user may mean: what was at that path or, failing that, had that name.
with files as (
    select source_id, run_id, path, null as member, checksum, loaded as documents
    from record.sources
    where task = $task
    union all
    select source_id, run_id, null, member, null, 1
    from record.document_versions
    where task = $task and member = $path
),

meant as (
    from files
    where $path in (path, member)
        or (parse_filename(path) = $given and not exists (from files where $path in (path, member)))
)

select
    min(source_id) as source_id,
    min(run_id) as run_id,
    min(started_at) as started_at,
    arg_min(path, source_id) as path,
    member,
    max(documents) as documents
from meant
join record.run_starts using (run_id)
group by checksum, member
order by run_id
