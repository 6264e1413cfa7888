-- The versions that have a label. Split in two so that a scan can skip the unlabelled millions.
select
    task, doc_key, doc_id, text, text_hash, created_at, extra, label,
    split, split as loaded_as, null as origin
from record.document_versions
anti join record.later_labels using (doc_key)
where label is not null
union all
select
    task, doc_key, doc_id, text, text_hash, created_at, extra, corrections.label,
    present_split(split, origin), split, origin
from record.document_versions
join internal.corrections as corrections using (doc_key)
