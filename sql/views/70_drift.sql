-- One row per nightly scoring run and measure. Accuracy appears when true labels arrive.
with judged as (
    select
        run_id,
        count(*) as documents,
        avg((label is not distinct from predicted)::integer) as accuracy
    from record.answers
    join internal.labelled using (doc_key)
    join record.nights using (run_id)
    anti join record.learnt_rows using (model_id, doc_key)
    where not reviewed
    group by run_id
),

accuracies as (
    select
        judged.run_id,
        'accuracy' as measure,
        accuracy as value,
        (card ->> '$.holdout_accuracy')::double as baseline,
        baseline - value > greatest(0.1, 4 * sqrt((baseline * (1 - baseline) + 0.05) / documents))
            as alarm
    from judged
    join record.nights using (run_id)
    join record.model_cards using (model_id)
)

select
    nights.task,
    run_id,
    nights.model_id,
    scored_at,
    measure,  -- volume, label_mix, confidence, unknown_terms, no_evidence or accuracy.
    value,  -- Its value in this run. For label_mix, the share of answers that moved class.
    baseline,  -- Its value in the recent accepted nights, or else in the hold-out.
    coalesce(alarm and not accepted, false) as alarm,  -- Whether it is large and beyond noise.
    accepted,  -- Whether a person took the night as the new normal, which clears its alarms.
    case when measure = 'label_mix' then profile -> '$.labels' end as labels  -- Answers a class, as JSON.
from (from record.measurements union all by name from accuracies)
join (
    select *, run_id in (select night_run_id from record.accepted_nights) as accepted
    from record.nights
) as nights using (run_id)
join record.scorings using (run_id)
