-- One row per document that an undo has made new again. The watermark may have passed it meanwhile.
select doc_key
from internal.documents
where split = 'new'
    and doc_key in (select doc_key from record.later_labels where task = $task and origin = 'undo')
