-- One row per file that only pruned models use.
select checksum
from record.model_files
group by checksum
having bool_and(model_id in (select model_id from pruned))
