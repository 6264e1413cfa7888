-- One row per night that a model's next ones are compared with or added to: the task's last accepted
-- nights, the model's last normal ones under each anchor, and its nights of some days.
with normal as (
    select night_id, anchor_id, row_number() over (partition by anchor_id order by night_id desc) as age
    from internal.measurements
    where model_id = $model_id and measure = 'volume' and anchor_id is not null
),

anchors as (
    select distinct night_id
    from record.accepted_nights
    semi join (from record.nights where task = $task) using (night_id)
    order by night_id desc
    limit $most_anchors
)

select
    night_id,
    run_id,
    day,
    profile,
    anchor_id,
    night_id in (from anchors) as is_anchor,
    night_id in (select night_id from internal.nights where model_id = $model_id and day in (from days))
        as is_continued
from record.nights
left join (from normal where age <= $most_recent) using (night_id)
where is_anchor or is_continued or anchor_id is not null
order by night_id
