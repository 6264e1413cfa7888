-- One row per model, document and one of its likeliest classes. Merged classes share a row.
with renamed_models as (
    select distinct model_id, label_separator
    from record.scorings
    join internal.tasks using (task)
    semi join internal.present_names on stored_by = run_id
),

merged as (
    select
        model_id,
        doc_key,
        coalesce(as_answer, label) as class,
        case when label_separator is null then sum(probability) else max(probability) end as probability,
        min((rank, run_id)) as place
    from record.answer_scores
    join renamed_models using (model_id)
    left join internal.present_names on stored_by = run_id and stored = label
    group by model_id, doc_key, class, label_separator
)

select model_id, doc_key, rank, label, round(probability::double, 6) as probability
from record.answer_scores
anti join renamed_models using (model_id)
union all
select
    model_id, doc_key, (row_number() over (partition by model_id, doc_key order by place))::smallint,
    class, round(probability, 6)
from merged
