-- One row per given night that has an alarm about its texts or answers, the latest first.
select night_id, run_id, profile
from record.nights
semi join (from internal.measurements where alarm and measure <> 'accuracy') using (night_id)
where night_id in $nights::integer[]
order by night_id desc
