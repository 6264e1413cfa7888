-- Whether the incoming file mostly repeats an earlier one. Two nights may share many short texts
-- by chance, but not in the same order, so it is pairs of neighbouring texts that are compared.
with earlier as (
    select text_hash, lag(text_hash) over (order by doc_key) as previous
    from (
        select doc_key, text_hash from internal.documents
        union all
        select doc_key, text_hash from record.tombstones
    )
    where doc_key between $first_key and $last_key
),

current as (
    select text_hash, lag(text_hash) over (order by position) as previous
    from incoming
),

texts as (
    select count(*) filter (old and new) as shared, count(*) filter (old) as old, count(*) filter (new) as new
    from (
        select bool_or(old) as old, bool_or(not old) as new
        from (select text_hash, true as old from earlier union all select text_hash, false from current)
        group by text_hash
    )
),

pairs as (
    select count(*) as shared
    from (from current where previous <> text_hash intersect from earlier)
)

select
    pairs.shared > ((select count(*) from current) - 1) / 2 and pairs.shared > 0
    -- An export that grows each day holds all of its earlier self.
    or ($namesake and pairs.shared >= greatest(0.8 * (texts.old - 1), 3))
    -- The same rows, sorted otherwise.
    or (texts.shared >= greatest(0.9 * texts.old, 0.9 * texts.new, 3)
        and texts.new > 0.9 * (select count(*) from current))
from texts, pairs
