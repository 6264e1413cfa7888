-- One row per run that has ended, with the microsecond at which it began.
select run_id, epoch_us(started_at)::varchar
from record.run_starts
semi join record.run_ends using (run_id)
