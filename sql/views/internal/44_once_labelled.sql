-- The versions that were given a label, which may have been retired or undone since. Split in two so
-- that a scan can skip the unlabelled millions.
-- `is_chosen` if it has one only because `review` chose it. Such rows are harder than the usual.
with given as (
    select
        task, doc_key, doc_id, text, text_hash, created_at, extra, label, run_id as given_by,
        split, split as loaded_as, false as is_chosen, false as reviewed
    from record.document_versions
    anti join internal.corrections using (doc_key)
    where label is not null
    union all
    select
        task, doc_key, doc_id, text, text_hash, created_at, extra, corrections.label, last_given_by,
        present_split(split, moved_to), split,
        versions.label is null and first_origin in ('review', 'copy') as is_chosen,
        is_chosen or origin = 'review'
    from record.document_versions as versions
    join internal.corrections as corrections using (doc_key)
)

select
    given.* replace (present_label(label, stored, as_label) as label),
    coalesce(is_retired, false) as is_retired
from given
left join internal.present_names on stored_by = given_by and stored = label
