-- One row per file that a user may mean: the one at that path or, failing that, those of that name.
with files as (
    select distinct path from record.sources where task = $task
    union
    select member from record.document_versions where task = $task and member = $path
)

select path
from files
where path = $path or (parse_filename(path) = $given and $path not in (from files))
order by path
