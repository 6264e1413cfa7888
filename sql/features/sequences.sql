-- The last $steps known tokens of each text, in order. Id 0 is left for padding.
select doc, term_id + 1 as id
from token_table
join term_keys on key = first
qualify row_number() over (partition by doc order by position desc) <= $steps
order by position
