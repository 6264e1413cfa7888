-- One row per tombstone with an asked id, or of a chosen file.
select doc_key, id_hash, text_hash, extra_hash, reason
from record.tombstones
where task = $task and (
    id_hash in (select id_hash from asked)
    or exists (
        from record.sources
        where list_contains($sources::integer[], source_id) and doc_key between first_key and last_key
    )
)
