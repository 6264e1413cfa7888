-- One row per term: the key of the n-gram that spells it, and the two slots that it may have.
select key, slot(key, $size) as first_slot, slot(rekeyed(key), $size) as second_slot
from (select ngram_key(n, first, second, third, fourth, fifth) as key from terms)
