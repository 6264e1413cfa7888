insert into retired
select doc_key
from internal.documents
anti join retired using (doc_key)
where doc_key between $first_key and $last_key
