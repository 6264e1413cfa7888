-- One row per document that got a label after it was loaded: the last such label that stands.
select
    doc_key,
    arg_max(label, given_by) as label,
    max(given_by) as last_given_by,
    arg_max(origin, given_by) as origin,
    arg_min(origin, given_by) as first_origin,
    arg_min(split, given_by) as moved_to,
    max(run_id) filter (origin = 'label') as labelled_by
from record.later_labels as later
anti join record.undone_runs on later.given_by = undone_run_id
where origin <> 'undo'
group by doc_key
