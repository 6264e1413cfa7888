-- The labels most in doubt.
select doc_id, text, label, suggested, issue
from label_issues
where task = $task and issue <> 'overlap'
order by doubt desc nulls last, doc_key
limit 10
