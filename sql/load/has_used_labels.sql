-- Whether a task has had labels. Classes that are only declared leave open how many a text has.
select
    exists (from record.sources where task = $task and split <> 'new' and len(labels) > 0)
    or exists (from record.later_labels where task = $task and origin <> 'load')
    or exists (from record.model_cards where task = $task)
