-- One row per document that a person should look at: first those of a retired class, then unsure
-- answers, then doubtful labels.
with retired as (
    select task, doc_key
    from internal.once_labelled
    anti join record.superseded using (doc_key)
    where is_retired
),

candidates as (
    select
        task, doc_key, predicted, confidence,
        case when status = 'ok' then 'low_confidence' else status end as reason,
        case status when 'review' then 1 when 'no_evidence' then 3 else 4 end + confidence as ease
    from predictions
    anti join retired using (doc_key)
    where label is null
        and needs_review(status, confidence)
        and (status <> 'no_evidence' or trim(text) <> '')
    union all
    select task, doc_key, suggested, null, issue, 3 - coalesce(doubt, 0.001)
    from label_issues
    where issue <> 'overlap'
    union all
    select task, doc_key, null, null, 'retired', 0
    from retired
),

ranked as (
    select *, row_number() over (partition by task order by ease, doc_key) as rank
    from candidates
)

select
    ranked.task,
    rank,  -- The place in the task's queue, counting from 1.
    doc_id,
    text,
    label,
    predicted,
    confidence,
    reason,  -- retired, review, likely_wrong, conflict, no_evidence or low_confidence.
    doc_key
from ranked
join internal.versions using (doc_key)
