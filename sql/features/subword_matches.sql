-- One row each time that a vocabulary term occurs in a word. Subwords depend on the word alone,
-- so they are found once for each distinct word of the batch.
with pieces as (
    select code, unnest(subwords(word, $longest)) as term
    from spellings
)

select code, term_id
from pieces
join terms using (term)
