-- One row per class that was declared, with its latest description.
select task, present_label(label, stored, as_label) as class, arg_max(description, run_id) as description
from record.declared_classes
left join internal.present_names on stored_by = run_id and stored = label
where class is not null
group by all
