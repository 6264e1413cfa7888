-- One row each time that a vocabulary term occurs in a text.
select doc, term_id
from ngram_keys(token_table, $longest)
join term_keys using (key)
