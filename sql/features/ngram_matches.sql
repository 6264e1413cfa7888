-- One row each time that a term of $n tokens occurs in a text.
select doc, term_id
from token_table
join term_keys on key = ngram_key($n, first, second, third, fourth, fifth)
