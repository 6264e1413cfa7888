-- An error message may have quoted a forgotten id. Its run must be published again.
insert into record.deletions
select $run_id, run_id, 'run_ends', 0
from record.run_ends
where error is not null and exists (from doomed where contains(error, '"' || doc_id || '"'))
