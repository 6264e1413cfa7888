-- Whether `label` has taken a file with this checksum.
select count(*) > 0
from runs
where command = 'label' and status = 'ok' and contains(inputs, $checksum)
