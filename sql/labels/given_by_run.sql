-- One row per current document that a run gave a label, and whether that is still its label.
with given as (
    select doc_key from record.later_labels where given_by = $run and origin <> 'undo'
    union
    select doc_key from record.document_versions where run_id = $run and label is not null
)

select doc_key, given_by = $run as stands
from internal.once_labelled
semi join given using (doc_key)
anti join record.superseded using (doc_key)
