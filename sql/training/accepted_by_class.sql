-- One row per answer that the model accepted on held-out rows, the least precise first.
select predicted, count(*) as accepted_rows, avg(correct::integer) as precision
from evaluations
where model_id = $model_id and role = 'holdout' and status = 'ok'
group by predicted
order by precision, predicted
