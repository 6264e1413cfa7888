-- Only the holder of the lock runs this, so a run with no end belongs to a process that is gone.
insert into record.run_ends by name
select run_id, 'interrupted' as status, $now as finished_at
from record.run_starts
anti join record.run_ends using (run_id)
