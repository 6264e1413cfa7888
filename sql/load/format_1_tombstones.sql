-- One row per document without an id that format 1 forgot. Only that format noted a text's size.
select doc_key, text_hash, reason as state, source_id
from record.tombstones as tombstones
join record.sources on doc_key between first_key and last_key
where tombstones.task = $task and text_bytes is not null and not has_ids
