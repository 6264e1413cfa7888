-- One row per earlier file without ids that still has documents: how many of its texts have come.
with documents as (
    select source_id, text_hash
    from record.document_versions
    anti join record.superseded using (doc_key)
    where source_id in (select source_id from record.sources where task = $task and split = $split and not has_ids)
)

select
    source_id, run_id, path, first_key, last_key,
    count(*) as documents,
    count(distinct text_hash) filter (text_hash in (select text_hash from incoming)) as shared_texts
from documents
join record.sources using (source_id)
group by all
order by source_id desc
