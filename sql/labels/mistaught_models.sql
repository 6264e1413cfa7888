-- One row per model since a run that learnt another label than a restored document now has.
select distinct model_id
from record.learnt_rows as learnt
join restored using (doc_key)
where run_id > $run and learnt.label is distinct from restored.label
order by model_id
