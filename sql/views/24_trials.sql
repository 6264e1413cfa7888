-- One row per combination of settings that train --search tried on held-out rows.
select
    task,
    model_id,  -- The model that the search produced.
    trial,  -- Counts from 1.
    settings,  -- The settings that this trial varied.
    accuracy,
    macro_f1,
    seconds,  -- How long the trial took.
    chosen,  -- Whether the model was trained with these settings.
    run_id
from record.search_trials
