-- One row per token at which a term of $n tokens starts.
select position, term_id
from token_table
join term_keys on key = ngram_key($n, first, second, third, fourth, fifth)
