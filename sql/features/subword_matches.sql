-- One row each time that a term occurs in a word. Subwords depend on the word alone, so they are
-- found once for each distinct word of the batch.
select code, term_id
from subwords(spellings, $longest)
join terms using (term)
