-- One row per number of labels that the task's models of one kind have learnt from: the held-out
-- accuracy of the latest, as it was measured then.
select
    count(*) as labels,
    (card ->> '$.holdout_accuracy')::double as accuracy,
    (card ->> '$.holdout.documents')::integer as documents
from record.model_cards
join record.learnt_rows using (model_id)
where task = $task and kind = $kind and accuracy is not null
group by model_id, card
qualify row_number() over (partition by labels order by model_id desc) = 1
order by labels
