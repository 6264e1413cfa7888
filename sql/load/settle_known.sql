insert into settled
select
    position,
    doc_key,
    case
        when old_label is null and new_label is not null then 'unlabelled'
        when old_label <> new_label then 'relabelled'
        else 'known'
    end
from twins
anti join settled using (position)
where stands and same_text and position not in (select position from doubles)
