-- One row per picked document, for a spreadsheet.
select
    review_key(doc_key, text_hash, labelled_by) || if(reason = 'random', 'r', 'k') as key,
    left(text, 30000) as text,
    null::varchar as label,
    predicted,
    second,
    third,
    round(confidence::double, 3) as confidence,
    reason,
    copies,
    versions.label as current_label,
    doc_id,
    extra ->> $pointers::varchar[] as extras
from picked
join (from internal.versions where doc_key in (select doc_key from picked)) as versions using (doc_key)
order by place
