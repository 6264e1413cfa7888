-- The definitions that training, scoring and the bow view share.

-- A token's code has 21 bits, so the key of up to three is exact, and can be read back.
create or replace macro ngram_key(a, b, c) as a::bigint * 4398046511104 + b::bigint * 2097152 + c;

-- One row per n-gram in a token table, where each row holds a token's code and the next two.
-- Code 1 ends a text. No term holds it, so n-grams that cross it meet nothing in the vocabulary.
create or replace macro ngram_keys(token_table, longest) as table
    select doc, ngram_key(0, 0, first) as key from query_table(token_table)
    union all
    select doc, ngram_key(0, first, second) from query_table(token_table) where longest >= 2
    union all
    select doc, ngram_key(first, second, third) from query_table(token_table) where longest >= 3;

-- A word's runs of 2 to `longest` characters, with a space marking each of its ends.
-- Anything past 40 characters is a code or a link, not a word, and has none.
create or replace macro subwords(word, longest) as
    flatten([
        [substr(' ' || word || ' ', start, n) for start in range(1, length(word) + 4 - n)]
        for n in range(2, if(length(word) <= 40, longest + 1, 0))
    ]);

create or replace macro raw_weight(weighting, count, idf) as
    case weighting
        when 'counts' then count
        when 'binary' then 1
        when 'sublinear' then (1 + ln(count)) * idf
        else count * idf
    end;

-- A term's part of its text's squared length, or null where the weighting does not normalize.
create or replace macro squared_length(weighting, count, idf) as
    case
        when weighting = 'additive' then count * idf * idf
        when weighting in ('tfidf', 'sublinear') then raw_weight(weighting, count, idf) ** 2
    end;
