-- One row per wanted document whose tokens are stored under some settings.
select doc_key
from record.token_lines
where tokenizing = $key and doc_key in (from wanted)
