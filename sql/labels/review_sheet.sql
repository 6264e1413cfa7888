-- The top of the review queue, for a spreadsheet.
select
    review_key(doc_key, text_hash, labelled_by) as key,
    left(queue.text, 30000) as text,
    null::varchar as label,
    predicted,
    round(confidence, 3) as confidence,
    reason,
    queue.label as current_label,
    queue.doc_id
from (from review_queue where task = $task and rank <= $most) as queue
join internal.versions using (doc_key)
order by rank
