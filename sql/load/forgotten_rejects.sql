-- One row per incoming reject that has a forgotten id, or is a forgotten reject come again.
with forgotten as (
    from record.tombstones where task = $task and reason = 'forgotten'
)

select number
from incoming
where id_hash in (select id_hash from forgotten)
    or raw_hash in (select text_hash from forgotten where doc_key is null)
