-- One row per incoming row whose id the task has met, with the version that counts most: one that
-- is forgotten, then the current one, then one with the same text, then the latest. `own_key` is
-- that of the latest version with the same text.
with versions as (
    select doc_key, id_hash, text_hash, if(superseded.run_id is null, 'current', 'superseded') as state
    from record.document_versions
    left join record.superseded as superseded using (doc_key)
    where task = $task
    union all
    select doc_key, id_hash, text_hash, reason
    from record.tombstones
    where task = $task
),

best as (
    select
        position,
        max({
            forgotten: state = 'forgotten',
            current: state = 'current',
            same_text: met.text_hash is not distinct from incoming.text_hash,
            doc_key: doc_key,
            state: state
        }) as version,
        max(doc_key) filter (met.text_hash = incoming.text_hash) as own_key
    from incoming
    join versions as met using (id_hash)
    group by position
)

select position, version.doc_key, version.state::enum ('current', 'superseded', 'pruned', 'forgotten') as state,
    version.same_text, own_key
from best
