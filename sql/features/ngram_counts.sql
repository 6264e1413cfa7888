-- One row per n-gram of $n tokens and class in a batch. `spellings` holds the batch's words;
-- without any, a code is a character's own number.
with per_text as (
    select
        doc,
        -- A code has 21 bits, so three fit in one number, and can be read back.
        case $n
            when 1 then first::bigint
            when 2 then first::bigint * 2097152 | second
            when 3 then first::bigint * 4398046511104 | second::bigint * 2097152 | third
        end as key,
        count(*) as count
    from token_table
    group by doc, key
),

per_class as (
    select
        key // 4398046511104 as a,
        key // 2097152 % 2097152 as b,
        key % 2097152 as c,
        class,
        count(*) as documents,
        sum(count)::bigint as occurrences
    from per_text
    join classes using (doc)
    group by key, class
)

select
    case
        when $family = 'words' then concat_ws(' ', word_a.word, word_b.word, word_c.word)
        else concat(chr(nullif(a, 0)::integer), chr(nullif(b, 0)::integer), chr(c::integer))
    end as term,
    class,
    documents,
    occurrences
from per_class
left join spellings as word_a on word_a.code = a
left join spellings as word_b on word_b.code = b
left join spellings as word_c on word_c.code = c
where 1 not in (a, b, c)
