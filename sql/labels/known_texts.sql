-- One row per text that the task learns from, or a sample of them.
select any_value(text) as text
from internal.labelled
anti join record.superseded using (doc_key)
where task = $task and split = 'train'
group by text_hash
order by text_hash
limit $most
