-- The same file again changes nothing, even if its documents have since been edited or pruned.
insert into settled
select position, max(doc_key) filter (same_text), 'known'
from incoming
left join twins using (position)
anti join settled using (position)
group by position
having not coalesce(bool_or(stands and same_text), false)
