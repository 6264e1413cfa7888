-- One row per model and threshold that holds for it now. `label` is null for the general one.
with latest as (
    select model_id, arg_max_null(thresholds_run_id, run_id) as set_by
    from record.production_changes
    group by model_id
),

decisions as (
    select
        cards.model_id,
        coalesce(set_by, cards.run_id) as run_id,
        coalesce(thresholds, card -> '$.decision') as decision
    from record.model_cards as cards
    left join latest using (model_id)
    left join record.production_changes as changes on changes.run_id = set_by
),

by_class as (
    select model_id, run_id, unnest(entries(decision -> '$.class_thresholds'), recursive := true)
    from decisions
)

select model_id, null::varchar as label, (decision ->> '$.threshold')::double as threshold
from decisions
union all
select model_id, coalesce(as_answer, key) as label, max(value)
from by_class
left join internal.present_names on stored_by = run_id and stored = key
where is_retired is not true
group by all
