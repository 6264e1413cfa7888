-- One row per answer that a model gave to a held-out row.
select predicted, confidence, correct
from evaluations
where model_id = $model_id and role = 'holdout'
order by doc_key
