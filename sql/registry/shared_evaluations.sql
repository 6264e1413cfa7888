-- One row per current document that both models answered without having learnt from it.
-- The review queue picks what the production model found hard, so its labels would be unfair.
select
    new.label,
    new.predicted as candidate,
    new.confidence as candidate_confidence,
    old.predicted as production,
    old.confidence as production_confidence
from (from evaluations where model_id = $candidate) as new
join (from evaluations where model_id = $production) as old using (doc_key)
where not new.reviewed
