-- One row per version of a document, with its label and split as they stand now.
select
    versions.* replace (
        present_label(coalesce(corrections.label, versions.label), stored, as_label) as label,
        present_split(versions.split, moved_to) as split
    ),
    origin,
    labelled_by,
    coalesce(is_retired, false) as is_retired
from record.document_versions as versions
left join internal.corrections as corrections using (doc_key)
left join internal.present_names
    on stored_by = coalesce(last_given_by, versions.run_id)
    and stored = coalesce(corrections.label, versions.label)
