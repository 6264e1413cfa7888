-- One row per run of a task and label, or set of labels, that it stored, with what that means so far.
with own_runs as (
    select run_id from record.run_starts where task = $task and run_id = coalesce($only, run_id)
),

mentions as (
    select run_id, label from record.document_versions where label is not null
    union all select given_by, label from record.later_labels
    union all select run_id, unnest(labels) from record.sources
    union all select run_id, label from record.declared_classes
    union all select run_id, label from record.learnt_rows
    union all select run_id, suggested from record.suspects
    union all select run_id, unnest(card ->> '$.labels[*]') from record.model_cards
    union all select run_id, unnest(json_keys(thresholds, '$.class_thresholds')) from record.production_changes
    union all select run_id, predicted from record.evaluated_rows
    union all select run_id, predicted from record.answers
    union all select run_id, label from record.answer_scores
    union all select run_id, unnest(json_keys(profile, '$.labels')) from record.nights
    union all select run_id, label from record.measurements
)

select
    run_id as stored_by,
    label as stored,
    present_label(label, names.stored, as_label) as as_label,
    coalesce(as_answer, label) as as_answer,
    coalesce(is_retired, false) as is_retired,
    run_id in (select undone_run_id from record.undone_runs) as is_undone
from (select distinct run_id, label from mentions where run_id in (from own_runs) and label is not null)
left join internal.present_names as names on names.stored_by = run_id and names.stored = label
