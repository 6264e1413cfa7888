-- One row per model and current, labelled document that it answered without having learnt from it.
-- A document has the role production at most once: for its answer in predictions.
with labelled as materialized (
    select *, doc_key in (select doc_key from record.superseded) as gone
    from internal.labelled
),

-- A reloaded file gives its rows new versions. An answer passes to those with the same text.
kin as (
    select doc_key, gone, min(doc_key) over same_text as first_key
    from labelled
    semi join (from labelled where gone) using (task, text_hash, split)
    window same_text as (partition by task, text_hash, split)
),

bequeathed as (
    select evaluated.* exclude (doc_key), first_key
    from record.evaluated_rows as evaluated
    join (from kin where gone) using (doc_key)
    qualify row_number() over (partition by model_id, first_key order by doc_key) = 1
),

passed_on as (
    select * exclude (first_key, gone)
    from bequeathed
    join (from kin where not gone) using (first_key)
    anti join record.evaluated_rows using (model_id, doc_key)
),

from_training as (
    select
        evaluated.* replace (
            coalesce(as_answer, predicted) as predicted, round(confidence::double, 6) as confidence
        ),
        scored_at
    from (from record.evaluated_rows union all by name from passed_on) as evaluated
    join (select run_id, started_at as scored_at from record.run_starts) using (run_id)
    left join internal.present_names on stored_by = run_id and stored = predicted
),

-- A training row may have taught the model under another key, or in another warehouse.
from_scoring as (
    select answers.* exclude (task) replace (
        case when overruled.run_id is null then role else 'replaced' end as role
    )
    from internal.answers as answers
    semi join (from labelled where loaded_as <> 'train') using (doc_key)
    anti join record.learnt_rows using (model_id, doc_key)
    anti join from_training using (model_id, doc_key)
    left join record.overruled as overruled
        on answers.doc_key = overruled.doc_key and answers.run_id = overruled.answer_run_id
    qualify row_number() over (partition by model_id, answers.doc_key order by answers.run_id desc) = 1
)

select
    task,
    doc_id,
    text,
    label,
    predicted,
    confidence,
    status,
    stage,
    model_id,
    run_id,
    scored_at,
    role,  -- holdout, test, production, shadow, or replaced where a rescoring has overruled it.
    fold,
    label is not distinct from predicted as correct,  -- Whether the answer is exactly right.
    reviewed,
    doc_key,
    created_at,
    coalesce(extra, '{}') as extra
from (from from_training union all by name from from_scoring)
join labelled using (doc_key)
where not gone
