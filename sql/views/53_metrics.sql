-- One row per model, role and class. The last columns sum up all of the model's classes.
with label_sets as (
    select
        *,
        label_list(label, label_separator) as truths,
        label_list(predicted, label_separator) as answers,
        sum(count) over model_role as total,
        sum(case when label = predicted then count else 0 end) over model_role as exactly_right
    from confusion
    join internal.tasks using (task)
    window model_role as (partition by task, model_id, role)
),

mentions as (
    select *, unnest(list_distinct(list_concat(truths, answers))) as class
    from label_sets
),

-- A model may still give such a class. That is an error, but the class has no figures of its own.
retired as (
    select task, label as class
    from class_history
    where not undone and action = 'retire'
    except
    select task, unnest(truths) from label_sets
),

tallies as (
    select
        task, model_id, role, class, total, exactly_right,
        sum(case when class in truths then count else 0 end) as support,
        sum(case when list_contains(answers, class) then count else 0 end) as answered,
        sum(case when class in truths and list_contains(answers, class) then count else 0 end) as hits
    from mentions
    anti join retired using (task, class)
    group by all
)

select
    task,
    model_id,
    role,
    class as label,  -- The class.
    support::bigint as support,  -- The number of documents that truly have it.
    hits / greatest(answered, 1) as precision,  -- The share of answers with it that are right.
    hits / greatest(support, 1) as recall,  -- The share of its documents that were found.
    2 * hits / (support + answered) as f1,  -- The harmonic mean of precision and recall.
    exactly_right / total as accuracy,
    avg(2 * hits / (support + answered)) over (partition by task, model_id, role) as macro_f1,
    total::bigint as documents  -- The number of documents evaluated.
from tallies
