-- No document of the task before this key is pending.
select coalesce(
    (select max(doc_key) + 1 from record.watermarks where task = $task),
    (select min(first_key) from record.sources where task = $task),
    1
)
