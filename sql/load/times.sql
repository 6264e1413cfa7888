-- One row per text: the time that it spells, or null. One without a zone is local.
select
    case
        when regexp_full_match(written, '\d{13}') then to_timestamp(written::bigint / 1000)
        when regexp_full_match(written, '\d{9,10}(\.\d+)?') then to_timestamp(written::double)
        -- A cast would take any first number for the year.
        when regexp_matches(written, '^\d{4}-') then
            coalesce(try_cast(written as timestamptz), try_strptime(written, $formats))
        else try_strptime(written, $formats)
    end as created_at
from spellings
