-- A file without ids gives its rows new ones whenever it changes, so there the text counts too.
insert into settled
with buried as (
    from record.tombstones
    where task = $task
)

select position, null, 'forgotten'
from incoming
where id_hash in (select id_hash from buried)
    or text_hash in (select text_hash from buried where text_hash is not null and not $has_ids)
