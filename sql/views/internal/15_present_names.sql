-- One row per run and stored label, or set of labels, whose meaning has changed.
select
    stored_by,
    stored,
    arg_max_null(as_label, run_id) as as_label,
    arg_max(as_answer, run_id) as as_answer,
    arg_max(is_retired, run_id) as is_retired
from record.present_names
group by stored_by, stored
