-- One row per text that has lost a label to a retired class, in an order that is as good as random.
-- One label serves all copies, but for those that still have other labels or are for testing.
select min(doc_key) as doc_key, text_hash, any_value(text) as text, count(*) as copies
from internal.once_labelled
anti join record.superseded using (doc_key)
where task = $task and is_retired
group by text_hash, if(label is not null or split = 'test', doc_key, null)
order by text_hash, doc_key
limit $most
