-- One row per run of forget or prune and table that it deleted from.
select
    task,
    run_id,
    command,  -- forget or prune.
    started_at as erased_at,  -- When it ran.
    table_name,  -- The table in the store.
    sum(deleted)::bigint as deleted  -- The number of rows deleted.
from record.deletions
join record.run_starts using (run_id)
group by all
