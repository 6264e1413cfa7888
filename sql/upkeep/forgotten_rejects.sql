-- The rejected rows of the forgotten sources, and any that quote a forgotten id or its text.
create or replace temp table doomed_rejects as
with quoted as (
    select doc_id, text
    from record.document_versions
    where doc_key in (select doc_key from doomed semi join asked using (doc_id))
)

select rowid as row_id
from record.rejected_rows
where task = $task and (
    source_id in (from doomed_sources)
    or exists (
        from quoted
        where regexp_matches(raw, '(^|[^\pL\pN])' || regexp_escape(doc_id) || '($|[^\pL\pN])')
            or (length(text) >= 10 and contains(raw, text))
    )
)
