-- One row per JSON object: a hash of its fields that hold something, or 0 if none does.
-- These are stored, so this may never change.
with objects as (
    select regexp_replace(others[2:-2] || ',', '"(\\.|[^"\\])*":(null|""),|^,', '', 'g') as filled
    from other_columns
)

select coalesce(md5_number_lower(nullif(filled, '')), 0) as extra_hash
from objects
