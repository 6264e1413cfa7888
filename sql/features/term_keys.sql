-- One row per term: the key of the n-gram that spells it.
select
    case length
        when 1 then ngram_key(0, 0, first)
        when 2 then ngram_key(0, first, second)
        else ngram_key(first, second, third)
    end as key,
    term_id
from terms
