-- One row per fifteenth of the confidence scale: what was promised there, and what came true.
select avg(confidence) as confidence, avg(correct::integer) as accuracy, count(*) as count
from evaluations
where model_id = $model_id and role = $role
group by least(floor(evaluations.confidence * 15), 14)
order by confidence
