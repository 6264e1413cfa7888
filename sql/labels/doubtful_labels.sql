-- One row per label that the latest check doubts, the most doubtful first.
select doc_key, suggested, issue as reason, 1::bigint as copies
from label_issues
join internal.tasks using (task)
join (select doc_key, run_id as loaded_by, created_at from record.document_versions) using (doc_key)
join (select run_id as loaded_by, started_at from record.run_starts) using (loaded_by)
where task = $task
    and issue <> 'overlap'
    and ($since is null or coalesce(created_at, started_at) >= $since::timestamptz)
    and (
        $label is null
        or $label in list_concat(label_list(label, label_separator), label_list(suggested, label_separator))
    )
order by coalesce(doubt, 0.001) desc, doc_key
limit $most
