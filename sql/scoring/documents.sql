-- One row per wanted document, with the fields of `extra` that some JSON pointers name.
select doc_key, text, json_extract_string(extra, $pointers::varchar[]) as extra
from record.document_versions
where doc_key in (from wanted)
order by doc_key
