-- One row per model, role and pair of true and predicted label.
select
    task,
    model_id,
    role,
    label,
    predicted,
    count(*) as count  -- The number of documents.
from evaluations
group by all
