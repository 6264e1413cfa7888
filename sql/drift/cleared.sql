-- One row per alarm of some nights, without the alarm. Labels keep coming, so a low accuracy stays
-- cleared by becoming its own baseline.
select
    night_id, measure, label, value,
    if(measure = 'accuracy', value, baseline) as baseline, false as alarm
from internal.measurements
where alarm and night_id in $nights::integer[]
