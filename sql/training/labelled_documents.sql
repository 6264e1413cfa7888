-- One row per current document that has a label and is for training or testing.
with corrected as (
    select doc_key, text, text_hash, label, split
    from internal.documents
    where task = $task and doc_key in (select doc_key from record.later_labels where task = $task)
),

-- Asked apart from the corrected ones, so that the scan can skip the nightly millions.
as_loaded as (
    select doc_key, text, text_hash, label, split
    from record.document_versions
    anti join record.superseded using (doc_key)
    anti join record.later_labels using (doc_key)
    where task = $task and split <> 'new' and label is not null
)

from (from as_loaded union all from corrected)
where split <> 'new'
