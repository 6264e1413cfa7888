-- Whether `label` has taken a file with this checksum, for good.
select count(*) > 0
from runs
where command = 'label' and status = 'ok' and contains(inputs, $checksum)
    and run_id not in (select undone_run_id from record.undone_runs)
