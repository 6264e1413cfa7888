-- One row per model.
with classes as (
    select model_id, list_sort(list(distinct coalesce(as_answer, label))) as labels
    from (select run_id, model_id, unnest(card ->> '$.labels[*]') as label from record.model_cards)
    left join internal.present_names on stored_by = run_id and stored = label
    group by model_id
)

select
    cards.task,
    cards.model_id,
    kind,
    card -> '$.settings' as settings,  -- Every setting, with the automatic ones filled in.
    production.model_id is not null as in_production,  -- Whether score uses this model.
    run_id,
    started_at as trained_at,  -- When the run that trained or imported it began.
    labels,  -- The classes that it can answer.
    threshold,  -- Less confidence means review, but for a class with a threshold of its own.
    card -> '$.versions' as versions,  -- The versions of the libraries that trained it.
    checksum,  -- SHA-256 of its settings, vocabulary and weights.
    card ->> '$.encoder_checksum' as encoder_checksum,  -- SHA-256 of a cascade's encoder.
    size_bytes,
    training_seconds,
    texts_per_second
from record.model_cards as cards
join record.run_starts using (run_id)
join classes using (model_id)
join (from internal.thresholds where label is null) using (model_id)
left join internal.production as production on production.model_id = cards.model_id
