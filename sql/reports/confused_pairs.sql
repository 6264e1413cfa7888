-- The commonest mistakes, each with its most confident examples.
select label, predicted, count(*) as count, list(left(text, 240) order by confidence desc, doc_key)[:3] as examples
from evaluations
where model_id = $model_id and role = $role and not correct
group by label, predicted
order by count desc, label, predicted
limit 12
