-- One row per run of compare and model, measured on the same held-out rows.
select
    rankings.task,
    rank,  -- The place by macro-F1, counting from 1.
    model_id,
    kind,
    accuracy,
    accuracy_low,  -- The lower end of the 95% bootstrap interval.
    accuracy_high,  -- The upper end of the 95% bootstrap interval.
    macro_f1,
    macro_f1_low,  -- The lower end of the 95% bootstrap interval.
    macro_f1_high,  -- The upper end of the 95% bootstrap interval.
    behind_leader,  -- Whether the gap to the leader is more than noise, by the paired test.
    training_seconds,
    texts_per_second,
    size_bytes,
    rankings.run_id
from record.rankings as rankings
join record.model_cards using (model_id)
