-- One row per model.
select
    cards.task,
    cards.model_id,
    kind,
    card -> '$.settings' as settings,  -- Every setting, with the automatic ones filled in.
    production.model_id is not null as in_production,  -- Whether score uses this model.
    run_id,
    started_at as trained_at,  -- When the run that trained or imported it began.
    card ->> '$.labels[*]' as labels,  -- The classes that it can answer.
    (card ->> '$.decision.threshold')::double as threshold,  -- Less confidence means review.
    card -> '$.versions' as versions,  -- The versions of the libraries that trained it.
    checksum,  -- SHA-256 of its settings, vocabulary and weights.
    card ->> '$.encoder_checksum' as encoder_checksum,  -- SHA-256 of a cascade's encoder.
    size_bytes,
    training_seconds,
    texts_per_second
from record.model_cards as cards
join record.run_starts using (run_id)
left join internal.production as production on production.model_id = cards.model_id
