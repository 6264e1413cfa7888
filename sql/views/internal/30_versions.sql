-- One row per version of a document, with its label and split as they stand now.
select
    versions.* replace (
        coalesce(corrections.label, versions.label) as label,
        present_split(versions.split, origin) as split
    ),
    origin,
    labelled_by
from record.document_versions as versions
left join internal.corrections as corrections using (doc_key)
