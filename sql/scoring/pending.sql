-- One row per new document in a range of keys above the watermark.
select doc_key, text_bytes
from record.document_versions
anti join record.superseded using (doc_key)
where task = $task and split = 'new' and doc_key between $low and $high
    -- A correction has made it a training document.
    and doc_key not in (select doc_key from record.later_labels where origin <> 'load')
