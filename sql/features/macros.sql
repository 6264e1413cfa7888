-- The definitions that training, scoring, explain and the bow view share.

-- Every run of `shortest` to `longest` neighbours in a list of tokens, spelt as a term.
create or replace macro ngrams(tokens, gap, shortest, longest) as flatten([
    [
        {start: start, n: n, term: list_reduce(tokens[start : start + n - 1], lambda a, b: a || gap || b)}
        for start in range(1, len(tokens) - n + 2)
    ]
    for n in range(shortest, longest + 1)
]);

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
