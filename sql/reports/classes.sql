-- One row per class in one evaluation, the weakest first.
select label, support, precision, recall, f1
from metrics
where model_id = $model_id and role = $role
order by f1, support desc, label
