-- One row per document that got a label after it was loaded: the last such label.
select
    doc_key,
    arg_max(label, run_id) as label,
    arg_max(origin, run_id) as origin,
    arg_min(origin, run_id) as first_origin,
    max(run_id) filter (origin = 'label') as labelled_by
from record.later_labels
group by doc_key
