-- One row per network or fine-tuned encoder, and epoch of its training.
select
    task,
    model_id,
    epoch,  -- Counts from 1.
    loss,  -- The mean loss on the rows that it learnt from.
    accuracy,  -- The accuracy on those rows.
    validation_loss,  -- The loss on the validation rows.
    validation_accuracy,  -- The accuracy on the validation rows.
    seconds,  -- How long the epoch took.
    epochs.run_id
from record.model_epochs as epochs
join record.model_cards using (model_id)
