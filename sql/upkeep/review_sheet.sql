-- The top of the review queue, for a spreadsheet. The key has letters at both ends, so that it is
-- never taken for a number, and it names one version of a document and that version's text.
select
    printf('k%d-%016xk', doc_key, text_hash) as key,
    left(queue.text, 30000) as text,
    null::varchar as label,
    predicted,
    round(confidence, 3) as confidence,
    reason,
    queue.label as current_label,
    queue.doc_id
from (from review_queue where task = $task and rank <= $most) as queue
join record.document_versions using (doc_key)
order by rank
