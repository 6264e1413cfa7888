-- One row per night of a task that has true labels, or had some: the accuracy, and how it was last judged.
with parts as (
    select run_id, day, model_id, if(day is null, night_id, max(night_id) over same_day) as night_id
    from record.nights
    where task = $task
    window same_day as (partition by model_id, day)
),

judged as (
    select night_id, count(*) as documents, avg((label is not distinct from predicted)::integer) as value
    from internal.answers as answers
    join (from internal.labelled where task = $task and not reviewed) using (doc_key)
    join parts on parts.run_id = answers.run_id and day is not distinct from created_at::date
    anti join record.learnt_rows as learnt
        on learnt.model_id = answers.model_id and learnt.doc_key = answers.doc_key
    group by night_id
),

before as (
    select night_id, value as last_value, baseline as last_baseline, alarm as last_alarm
    from internal.measurements
    where task = $task and measure = 'accuracy'
)

select
    *,
    night_id in (select night_id from record.accepted_nights) as is_accepted
from judged
full join before using (night_id)
join (select night_id, model_id from record.nights) using (night_id)
join (select model_id, (card ->> '$.holdout_accuracy')::double as usual from record.model_cards) using (model_id)
order by night_id
