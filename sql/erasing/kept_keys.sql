-- One row per version of some tasks that is not erased, and came with a label or else without.
select doc_key, text_bytes
from record.document_versions
anti join erased using (doc_key)
where list_contains($tasks::varchar[], task) and (label is not null) = $labelled
