-- The given scoring run, or else the last that gave answers, and how many of those should be left.
with erased as (
    select thinned_run_id as run_id, sum(deleted)::bigint as erased
    from record.deletions
    where table_name = 'answers'
    group by thinned_run_id
)

select
    run_id,
    task,
    model_id,
    (counts ->> '$.scored')::bigint - coalesce(erased, 0) as expected
from record.scorings
join record.run_ends using (run_id)
left join erased using (run_id)
where run_id = coalesce($run_id, run_id)
order by coalesce(expected, 1) > 0 desc, run_id desc
limit 1
