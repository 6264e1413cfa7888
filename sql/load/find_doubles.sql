-- One row per incoming row whose id an earlier row of the same file has, beside that first row.
create or replace temp table doubles as
with sharing as (
    select position, doc_id, line, text_hash, label
    from incoming
    where id_hash in (select id_hash from incoming group by id_hash having count(*) > 1)
),

firsts as (
    from sharing
    qualify row_number() over (partition by doc_id order by label is null, position) = 1
)

select
    doc_id,
    sharing.position,
    firsts.position as first_position,
    least(firsts.line, sharing.line) as first,
    greatest(firsts.line, sharing.line) as second,
    case
        when sharing.text_hash <> firsts.text_hash then 'texts'
        when sharing.label <> firsts.label then 'labels'
    end as what
from sharing
join firsts using (doc_id)
where sharing.position <> firsts.position
