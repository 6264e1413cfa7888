-- One row per text and term that occurs in it. Where a term starts, so do its prefixes.
select doc, prefix_id as term_id, term_frequency($weighting, count(*))::double as frequency
from matches
join prefixes using (term_id)
group by doc, prefix_id
