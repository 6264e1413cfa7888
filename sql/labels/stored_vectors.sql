-- One row per wanted document and encoder that has made its vector.
select doc_key, encoder, vector
from record.document_vectors
where doc_key in (select doc_key from wanted)
