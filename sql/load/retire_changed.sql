insert into retired
select distinct doc_key
from twins
anti join settled using (position)
where stands and not same_text
