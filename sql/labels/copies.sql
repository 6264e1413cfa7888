-- One row per document that has the text of a given one, and no label but perhaps from a copy.
with texts as (
    select text_hash, text, arg_max(given.label, doc_key) as label
    from given
    join record.document_versions using (doc_key)
    group by text_hash, text
)

select doc_key, texts.label
from internal.documents as copies
join texts using (text_hash, text)
anti join given using (doc_key)
where task = $task
    and split <> 'test'
    and (copies.label is null or (origin = 'copy' and copies.label <> texts.label))
