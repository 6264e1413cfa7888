-- The known tokens of the texts, in order. Id 0 is left for padding.
select doc, term_id + 1 as id
from token_table
join term_keys on key = first
order by position
