-- One row per wrong answer of the production model. No answer counts as a wrong one.
select * exclude (correct)
from evaluations
semi join internal.production using (model_id)
where not correct
