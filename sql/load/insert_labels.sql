-- Fill in labels that were missing. And no reload overrides a correction: it moves from a retired
-- document to the nearest incoming row with the same text.
insert into record.later_labels by name
with filled as (
    select doc_key, label, 'load' as origin
    from settled
    join incoming using (position)
    where outcome = 'unlabelled'
),

corrected as (
    select doc_key, doc_id, line, text_hash, label, origin
    from internal.versions
    semi join retired using (doc_key)
    where origin <> 'load'
),

moved as (
    select $first_key + position as doc_key, corrected.label, origin
    from incoming
    join corrected using (text_hash)
    anti join settled using (position)
    qualify row_number() over (
        partition by corrected.doc_key
        order by incoming.doc_id <> corrected.doc_id, abs(incoming.line - corrected.line)
    ) = 1
)

select *, $task as task, $run_id as run_id
from (from filled union all from moved)
