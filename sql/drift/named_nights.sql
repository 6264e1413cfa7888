-- One row per night that a person means by a run's number or by a day.
select task, night_id
from record.nights
where task = coalesce($task, task)
    and (run_id::varchar = $night or (day::varchar = $night and night_id in (select night_id from internal.nights)))
