-- One row per document that a run has both loaded and, by a later file, superseded.
select doc_key
from record.superseded
where run_id = $run and doc_key >= $first_key
