-- One row per run whose error has an asked id, or a chosen document's id or text, in quotes.
with quotations as (
    select run_id, unnest(regexp_extract_all(error, '"([^"]+)"', 1)) as quoted
    from record.run_ends
    where error is not null
),

erased as (
    select doc_id from asked
    union all
    select unnest([doc_id, trim(text)]) from record.document_versions where doc_key in (from chosen)
)

from record.run_ends
where run_id in (select run_id from quotations semi join erased on quoted = erased.doc_id)
