-- One row per label that a person gave to a retired version, under the key of its successor.
select successor_key as doc_key, label, origin, given_by, split
from record.later_labels
join successions using (doc_key)
where origin not in ('load', 'undo')
