-- An error message may have quoted a forgotten id or text. Its run must be published again.
insert into record.deletions
select $run_id, run_id, 'run_ends', 0
from record.run_ends
where error is not null and exists (
    from record.document_versions
    semi join doomed using (doc_key)
    where contains(error, '"' || doc_id || '"') or contains(error, '"' || trim(text) || '"')
)
