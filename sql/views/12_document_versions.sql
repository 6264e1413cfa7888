-- One row per version of a document, including those that were since replaced.
select
    versions.task,
    doc_id,
    text,
    label,
    versions.split,
    coalesce(member, path) as source,
    line,
    coalesce(extra, '{}') as extra,
    versions.run_id,
    checksum,
    doc_key,
    created_at
from internal.versions as versions
join record.sources as sources using (source_id)
