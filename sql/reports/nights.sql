-- One row per recent night of each task, with its measures side by side.
with recent as (
    select night_id, coalesce(day, scored_at::date) as dated, scored_at
    from internal.nights as nights
    join record.scorings using (run_id)
    where nights.task = coalesce($task, nights.task)
    qualify row_number() over (partition by nights.task order by dated desc, night_id desc) <= $most
)

select
    task,
    run_id,
    scored_at,
    day,
    (max(value) filter (measure = 'volume'))::bigint as volume,
    max(value) filter (measure = 'label_mix') as label_mix,
    max(value) filter (measure = 'confidence') as confidence,
    max(value) filter (measure = 'unknown_terms') as unknown_terms,
    max(value) filter (measure = 'no_evidence') as no_evidence,
    max(value) filter (measure = 'accuracy') as accuracy,
    string_agg(measure, ', ' order by measure) filter (alarm) as alarms
from internal.measurements
join recent using (night_id)
group by task, run_id, scored_at, day, dated, night_id
order by task, dated, night_id
