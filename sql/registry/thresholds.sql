-- The thresholds that were set for a model, and held at some run or hold now. There may be none.
select run_id, thresholds
from record.production_changes
where run_id = (
    select arg_max_null(thresholds_run_id, run_id)
    from record.production_changes
    where model_id = $model_id and run_id <= coalesce($as_of, run_id)
)
