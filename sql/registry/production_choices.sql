-- What someone chose for the task's production model, as JSON.
select card ->> '$.choices'
from record.model_cards
where model_id in (select model_id from internal.production where task = $task)
