-- One row per label that a document was ever given, under the name that its class had then.
with given as (
    select doc_key, label, 'load' as origin, run_id
    from record.document_versions
    where label is not null
    union all
    select doc_key, label, origin, run_id
    from record.later_labels
)

select
    versions.task,
    doc_id,
    given.label,  -- The label as it was given then. Null where an undo left none.
    origin,  -- load, label, undo, or from a sheet: review, random, retired, or copy for a text's copies.
    "user",  -- The account that gave it.
    started_at as labelled_at,  -- When it was given.
    given.run_id,
    doc_key
from given
join record.document_versions as versions using (doc_key)
join record.run_starts as runs on runs.run_id = given.run_id
