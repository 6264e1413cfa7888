-- The keys by which n-grams are looked up. No view needs them.

-- An n-gram as a 63-bit number. A row of a token table holds a token's code and the next four.
-- No key is stored, so the hash need not outlive the process.
-- Code 1 ends a text. No term holds it, so n-grams that cross it meet nothing in the vocabulary.
create or replace macro ngram_key(n, first, second, third, fourth, fifth) as (
    case n
        when 1 then hash(first)
        when 2 then hash(first, second)
        when 3 then hash(first, second, third)
        when 4 then hash(first, second, third, fourth)
        else hash(first, second, third, fourth, fifth)
    end >> 1
)::bigint;

create or replace macro rekeyed(key) as (hash(key) >> 1)::bigint;

-- A key's place in a list whose size is a power of two. It is negative: counted from the end, places
-- are the same in SQL and in Python.
create or replace macro slot(key, size) as key | -size::bigint;
