-- One row per incoming row and stored version with the same id. The hashes have found the
-- candidates quickly, and the ids themselves confirm them.
create or replace temp table twins as
with versions as (
    select doc_key, id_hash, doc_id, text_hash, label
    from internal.versions
    where doc_key between $first and $last and doc_key in (from candidates)
)

select
    position,
    line,
    doc_key,
    versions.text_hash = incoming.text_hash as same_text,
    doc_key not in (select doc_key from record.superseded union all from retired) as stands,
    versions.label as old_label,
    incoming.label as new_label
from incoming
join versions using (id_hash, doc_id)
