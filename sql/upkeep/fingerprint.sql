-- Sums up all that a scoring run rests on, to compare two copies within one process.
with answered as (
    from internal.answers where run_id = $run_id
),

hashes as (
    select hash(doc_key, predicted, confidence, status, stage, model_id, role) as hash from answered
    union all
    select hash(doc_key, doc_id, text, text_hash)
    from record.document_versions
    where doc_key in (select doc_key from answered)
    union all
    select hash(card, checksum) from record.model_cards where model_id = $model_id
    union all
    select hash(name, part, content) from record.model_files where model_id = $model_id
    union all
    select hash(term_id, family, term, documents, idf) from record.model_terms where model_id = $model_id
)

select count(*) as rows, sum(hash)::varchar as total
from hashes
