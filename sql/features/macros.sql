-- The definitions that training, scoring and the bow view share.

-- The key of the n-gram that starts at a row of a token table, where each row holds a token's code
-- and the next four. A code has 21 bits, so the key of up to three is exact, and can be read back.
-- Only subwords are longer. No key is stored, so their hash need not outlive the process.
-- Code 1 ends a text. No term holds it, so n-grams that cross it meet nothing in the vocabulary.
create or replace macro ngram_key(n, first, second, third, fourth, fifth) as
    case n
        when 1 then first::bigint
        when 2 then first::bigint * 2097152 | second
        when 3 then first::bigint * 4398046511104 | second::bigint * 2097152 | third
        when 4 then (hash(first, second, third, fourth) >> 1)::bigint
        when 5 then (hash(first, second, third, fourth, fifth) >> 1)::bigint
    end;

-- One row per word and run of 2 to `longest` of its characters, where a space marks each end.
-- Anything past 40 characters is a code or a link, not a word, and has none.
create or replace macro subwords(words, longest) as table
    with starts as (
        select *, ' ' || word || ' ' as marked, unnest(range(1, length(word) + 2)) as start
        from query_table(words)
        where length(word) <= 40
    )

    select * exclude (marked, start, n), substr(marked, start, n) as term
    from starts
    cross join range(2, longest + 1) as lengths (n)
    where start + n <= length(marked) + 1;

-- A term's weight in a text is its frequency times its rarity, over the text's length.
create or replace macro term_frequency(weighting, count) as
    case weighting when 'binary' then 1 when 'sublinear' then 1 + ln(count) else count end;

create or replace macro is_tf_idf(weighting) as weighting not in ('counts', 'binary');
