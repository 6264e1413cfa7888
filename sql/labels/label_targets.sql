-- One row per given label: the document that it is for, or why it cannot be taken.
-- An id such as -Nq3x goes out in CSV with an apostrophe, lest it be taken for a formula.
with marked as (
    select key from given where key[1] = '''' and regexp_matches(key[2:], $formula)
    except
    select doc_id from record.document_versions where task = $task and doc_id in (select key from given)
),

wanted as (
    select * replace (if(key in (from marked), key[2:], key) as key) from given
),

named as (
    select
        if($by_key, review_key(doc_key, text_hash, labelled_by), doc_id) as key,
        doc_key,
        label as old_label,
        origin is null or origin in ('load', 'copy') or is_retired as needs_record,
        is_retired,
        doc_key in (select doc_key from record.superseded) as stale
    from internal.versions
    where task = $task and (
        doc_key in (select try_cast(regexp_extract(key, '\d+') as bigint) from given where $by_key)
        or doc_id in (select key from wanted where not $by_key)
    )
    qualify row_number() over (partition by key order by stale, doc_key desc) = 1
)

select
    line,
    doc_key,
    label,
    old_label,
    needs_record,
    -- No model chose the texts of a retired class, so they stay fit to measure by.
    if(is_retired and wanted.origin = 'review', 'retired', wanted.origin) as origin,
    case
        when doc_key is null then 'names no document of this task, or one that was labelled since'
        when stale then 'is stale: its document has changed since'
        when count(distinct label) over (partition by doc_key) > 1
            then 'gives another label than a row for the same document'
    end as fault
from wanted
left join named using (key)
