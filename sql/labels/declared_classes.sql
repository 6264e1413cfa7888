-- One row per class that was declared.
select class as label, description
from internal.declared
where task = $task
order by label
