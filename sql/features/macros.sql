-- The definitions that training, scoring, explain and the bow view share.

-- Every run of `shortest` to `longest` neighbours in a list of tokens, spelt as a term.
create or replace macro ngrams(tokens, gap, shortest, longest) as flatten([
    [
        {start: start, n: n, term: list_reduce(tokens[start : start + n - 1], lambda a, b: a || gap || b)}
        for start in range(1, len(tokens) - n + 2)
    ]
    for n in range(shortest, longest + 1)
]);

-- The same n-gram as a 63-bit number. A row of a token table holds a token's code and the next four.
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

-- The n-grams of a word's characters, where a space marks each end. Anything past 40 characters is
-- a code or a link, not a word, and has none.
create or replace macro subwords(word, longest) as flatten([
    [substr(' ' || word || ' ', start, n) for start in range(1, length(word) - n + 4)]
    for n in range(2, case when length(word) <= 40 then longest + 1 else 2 end)
]);

-- A term's weight in a text is its frequency times its rarity, over the text's length.
create or replace macro term_frequency(weighting, count) as
    case weighting when 'binary' then 1 when 'sublinear' then 1 + ln(count) else count end;

create or replace macro is_tf_idf(weighting) as weighting not in ('counts', 'binary');
