-- How many standing documents have come with another text, how many are labelled, and where.
select count(distinct doc_key), count(distinct doc_key) filter (old_label is not null), min(line)
from twins
anti join settled using (position)
where stands and not same_text
