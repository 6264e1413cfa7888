-- The first rows, as they would be stored.
select line, doc_id, left(text, 200) as text, label, split
from incoming
order by position
limit 5
