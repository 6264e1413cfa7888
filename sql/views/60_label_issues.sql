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
    documents.label,
    coalesce(as_answer, suspects.suggested) as suggested,  -- The label that seems more likely.
    issue,  -- likely_wrong, conflict (one text, several labels) or overlap (also in test).
    doubt,  -- From 0 to 1: how unlikely the label is, by a model that did not learn from it.
    suspects.run_id,
    suspects.doc_key
from record.suspects as suspects
semi join latest using (run_id)
join internal.documents as documents on documents.doc_key = suspects.doc_key
anti join internal.corrections as later
    on later.doc_key = suspects.doc_key and last_given_by > suspects.run_id
left join internal.present_names on stored_by = suspects.run_id and stored = suspects.suggested
where documents.label is not null
    and not documents.is_retired
    and (issue = 'overlap' or documents.label is distinct from coalesce(as_answer, suspects.suggested))
