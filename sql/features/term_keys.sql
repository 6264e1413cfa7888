-- One row per term: the key of the n-gram that spells it.
select ngram_key(n, first, second, third, fourth, fifth) as key, position as term_id, n, first as first_code
from terms
