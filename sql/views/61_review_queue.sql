-- One row per document that a person should look at: unsure answers first, then doubtful labels.
with candidates as (
    select
        task, doc_key, doc_id, text, label, predicted, confidence,
        case when status = 'ok' then 'low_confidence' else status end as reason,
        case status when 'review' then 1 when 'no_evidence' then 3 else 4 end as urgency,
        confidence as sureness
    from predictions
    where label is null and trim(text) <> '' and (status <> 'ok' or confidence < 0.8)
    union all
    select task, doc_key, doc_id, text, label, suggested, null, issue, 2, 1 - doubt
    from label_issues
    where issue <> 'overlap'
)

select
    task,
    row_number() over (partition by task order by urgency, sureness, doc_key) as rank,  -- 1 first.
    doc_id,
    text,
    label,
    predicted,
    confidence,
    reason,  -- review, likely_wrong, conflict, no_evidence or low_confidence.
    doc_key
from candidates
