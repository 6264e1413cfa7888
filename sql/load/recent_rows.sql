-- One row per row of the recent files that has the text or the other columns of an incoming one.
-- A row that was known when its file came stands here under the key of its document.
with spans as (
    select source_id, 0 as first_position, first_key, length
    from recent_files
    union all
    select source_id, first_position, first_key, length
    from record.known_rows
    semi join recent_files using (source_id)
),

places as (
    select source_id, first_position + step as position, first_key + step as doc_key
    from (select *, unnest(range(length)) as step from spans)
),

stored as (
    select doc_key, text_hash, extra_hash, 'current' as state
    from record.document_versions
    anti join record.superseded using (doc_key)
    where task = $task and doc_key >= (select min(first_key) from spans)
    union all
    select doc_key, text_hash, extra_hash, reason
    from record.tombstones
    where task = $task and doc_key >= (select min(first_key) from spans)
)

select source_id, position, doc_key, text_hash, extra_hash,
    state::enum ('current', 'superseded', 'pruned', 'forgotten') as state
from places
join stored using (doc_key)
where text_hash in (select text_hash from incoming)
    or extra_hash in (select extra_hash from incoming where extra_hash <> 0)
