-- One row per input row that could not be read.
select
    rejected_rows.task,
    coalesce(member, path) as source,
    line,
    reason,  -- What is wrong with the row.
    raw,  -- The row as it stood in the file, up to 100,000 characters.
    rejected_rows.run_id,
    doc_id  -- The id that the row seems to have, by which it can be forgotten.
from record.rejected_rows as rejected_rows
join record.sources using (source_id)
