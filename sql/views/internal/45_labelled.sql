-- The versions that have a label. Split in two so that a scan can skip the unlabelled millions.
-- `is_chosen` if it has one only because `review` chose it. Such rows are harder than the usual.
select
    task, doc_key, doc_id, text, text_hash, created_at, extra, label,
    split, split as loaded_as, false as is_chosen, false as reviewed
from record.document_versions
anti join record.later_labels using (doc_key)
where label is not null
union all
select
    task, doc_key, doc_id, text, text_hash, created_at, extra, corrections.label,
    present_split(split, origin), split,
    versions.label is null and first_origin in ('review', 'copy') as is_chosen,
    is_chosen or origin = 'review'
from record.document_versions as versions
join internal.corrections as corrections using (doc_key)
