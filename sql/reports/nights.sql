-- One row per recent night of each task, with its measures side by side.
with recent as (
    select run_id
    from record.nights
    where task = coalesce($task, task)
    qualify row_number() over (partition by task order by run_id desc) <= $most
)

select
    task,
    run_id,
    scored_at,
    (max(value) filter (measure = 'volume'))::bigint as volume,
    max(value) filter (measure = 'label_mix') as label_mix,
    max(value) filter (measure = 'confidence') as confidence,
    max(value) filter (measure = 'unknown_terms') as unknown_terms,
    max(value) filter (measure = 'no_evidence') as no_evidence,
    max(value) filter (measure = 'accuracy') as accuracy,
    string_agg(measure, ', ' order by measure) filter (alarm) as alarms
from drift
where run_id in (from recent)
group by task, run_id, scored_at
order by task, run_id
