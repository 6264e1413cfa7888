-- One row per wanted document whose tokens are stored under these settings.
select doc_key, characters, words
from record.token_lines
where tokenizing = $key and doc_key in (from wanted)
