-- One row per label that the task's latest check doubts, and that nobody has looked at since.
with latest as (
    select max(run_id) as run_id
    from record.checks
    group by task
)

select
    task,
    doc_id,
    text,
    suspects.label,
    suggested,  -- The label that seems more likely.
    issue,  -- likely_wrong, conflict (one text, several labels) or overlap (also in test).
    doubt,  -- From 0 to 1: how unlikely the label is, by a model that did not learn from it.
    suspects.run_id,
    suspects.doc_key
from record.suspects as suspects
semi join latest using (run_id)
join internal.documents as documents on documents.doc_key = suspects.doc_key
anti join record.later_labels as later
    on later.doc_key = suspects.doc_key and later.run_id > suspects.run_id
