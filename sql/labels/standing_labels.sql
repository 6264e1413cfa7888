-- One row per current document of a task that was given a label, with the run whose label it has.
select doc_key, label, given_by
from internal.once_labelled
anti join record.superseded using (doc_key)
where task = $task
