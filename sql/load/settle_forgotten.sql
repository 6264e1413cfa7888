-- A file without ids gives its rows new ones whenever it changes, so there the text counts too.
-- A short text, such as "thanks", is anyone's: it counts only in a copy of the file it came in.
insert into settled
with buried as (
    from record.tombstones
    where task = $task
),

texts as (
    select text_hash
    from buried
    where not $has_ids
        and (text_bytes >= 30 or exists (from copied where doc_key between first_key and last_key))
)

select position, null, 'forgotten'
from incoming
where exists (from buried) and (id_hash in (select id_hash from buried) or text_hash in (from texts))
