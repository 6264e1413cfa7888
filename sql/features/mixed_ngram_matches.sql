-- One row per row of the token table at which a term starts that has as many tokens as its `n` says.
select position, term_id
from token_table
join term_keys on key = ngram_key(n, first, second, third, fourth, fifth)
