-- One row per class that was declared, with its latest description.
select label, arg_max(description, run_id) as description
from record.declared_classes
where task = $task
group by label
order by label
