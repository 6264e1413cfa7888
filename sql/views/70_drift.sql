-- One row per night and measure. A night is what one run scored or, if the documents have dates,
-- one day's. Accuracy appears when true labels arrive.
with answered as (
    select night_id, coalesce(as_answer, key) as class, sum(value)::bigint as count
    from (
        select night_id, run_id, unnest(entries(profile -> '$.labels'), recursive := true)
        from internal.nights
    )
    left join internal.present_names on stored_by = run_id and stored = key
    group by all
),

mixes as (
    select night_id, to_json(map_from_entries(list((class, count) order by class))) as labels
    from answered
    group by night_id
)

select
    own.task,
    own.run_id,
    own.model_id,
    scored_at,
    measure,  -- volume, label_mix, class_share, confidence, unknown_terms, no_evidence or accuracy.
    value,  -- Its value in this night. For label_mix, the share of answers that moved class.
    baseline,  -- Its value in what the night was compared with.
    alarm,  -- Whether it is large and beyond noise, and nobody has accepted or dismissed it.
    night_id in (select night_id from record.accepted_nights) as accepted,  -- Whether a person took the night as normal.
    case when measure = 'label_mix' then coalesce(labels, '{}') end as labels,  -- Answers a class, as JSON.
    day,  -- The documents' own day, if --time gave them one.
    label  -- For class_share, the class that rose most.
from internal.measurements as own
join record.scorings using (run_id)
left join mixes using (night_id)
