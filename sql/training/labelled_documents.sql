-- One row per current document that has a label and is for training or testing.
select doc_key, text, text_hash, label, split, is_chosen
from internal.labelled
anti join record.superseded using (doc_key)
where task = $task and split <> 'new'
