-- One row per model, document whose tokens are stored, and family.
with lists as (
    select doc_key, tokenizing, 'characters' as family, string_split(characters, '') as tokens
    from record.token_lines
    where characters <> ''
    union all
    select doc_key, tokenizing, 'words', regexp_extract_all(words, '[^ ]+')
    from record.token_lines
)

select cards.task, model_id, doc_id, doc_key, family, tokens
from lists
join record.document_versions as versions using (doc_key)
join record.model_cards as cards on cards.tokenizing = lists.tokenizing and cards.task = versions.task
