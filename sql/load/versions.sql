-- One row per wanted version of a document, with what decides the fate of its label.
select doc_key, doc_id, id_hash, text_hash, extra_hash, label, split
from internal.versions
where doc_key in (from wanted)
order by doc_key
