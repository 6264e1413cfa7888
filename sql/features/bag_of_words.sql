-- One row per text and term that occurs in it.
select doc, term_id, term_frequency($weighting, count(*))::double as frequency
from matches
group by doc, term_id
