-- The night's accuracy, if it raises an alarm.
select measure, value, baseline, alarm
from drift
where run_id = $run_id and measure = 'accuracy' and alarm
