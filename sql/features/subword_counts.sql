-- One row per subword and class in a batch. The texts that hold a word are the bits of a string, so a
-- subword's texts are the union of its words', and no row is made for each text and subword.
with pieces as (
    select code, unnest(subwords(word, $longest)) as term
    from spellings
),

words as (
    select first as code, class, doc // 1024 as block, bitstring_agg(doc % 1024, 0, 1023) as texts,
        count(*) as count
    from token_table
    join classes using (doc)
    group by all
),

per_block as (
    select term, class, bit_count(bit_or(texts)) as documents, sum(count) as count
    from pieces
    join words using (code)
    group by term, class, block
)

select term, class, sum(documents)::bigint as documents, sum(count)::bigint as occurrences
from per_block
group by term, class
