-- The profiles of a model's recent nights that raised no alarm, from the last one on that a person
-- accepted as the new normal.
with own as (
    select run_id, profile, run_id in (select night_run_id from record.accepted_nights) as accepted
    from record.nights
    where model_id = $model_id
)

select profile
from own
where run_id >= (select coalesce(max(run_id), 0) from own where accepted)
    and (accepted or run_id not in (select run_id from record.measurements where alarm))
order by run_id desc
limit $most
