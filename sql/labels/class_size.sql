-- The number of a task's current documents that have a class.
select count(*)
from internal.labelled
anti join record.superseded using (doc_key)
join internal.tasks using (task)
where task = $task and $label in label_list(label, label_separator)
