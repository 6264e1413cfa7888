-- One row per row of the token table, in order: the term of $n tokens that starts there, or else
-- $no_match, which is above every id. Without $n, each row has its own.
-- `slots` is the vocabulary as a hash table. A term lies in one of two slots as its id xor its key,
-- so only that key turns it back into an id. A free slot holds 0.
with keyed as (
    select slots, ngram_key(if($n is null, n, $n), first, second, third, fourth, fifth) as key
    from token_table
),

tried as (
    select slots, key, xor(slots[slot(key, $size)], key) as id
    from keyed
)

select
    case
        when id < $no_match then id
        when id = key then $no_match  -- No term leaves its first slot free.
        else least(xor(slots[slot(rekeyed(key), $size)], key), $no_match)
    end::integer
from tried
