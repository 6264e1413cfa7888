-- One row per term in each list of tokens, with the first of its tokens and their number.
with runs as (
    select family, unnest(ngrams(tokens, if(family = 'words', ' ', ''), 1, 3), recursive := true)
    from token_lists
),

pieces as (
    select start, unnest(subwords(term, 5)) as piece
    from runs
    where family = 'words' and n = 1
)

select family, term, start, n from runs
union all
select distinct 'subwords', piece, start, 1 from pieces
