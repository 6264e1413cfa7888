-- One row per new document in a range of keys above the watermark.
select doc_key, text_bytes
from internal.documents
where task = $task and split = 'new' and doc_key between $low and $high
