-- One row per model and held-out fold.
select
    task,
    model_id,
    fold,
    count(*) as documents,  -- The number of documents in the fold.
    avg(correct::integer) as accuracy
from evaluations
where role = 'holdout'
group by all
