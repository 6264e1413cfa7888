-- One row per training document with an issue, under the gravest that it has.
with conflicting as (
    select plain, true as conflicts
    from training
    group by plain
    having count(distinct label) > 1
),

issues as (
    select
        doc_key,
        label,
        nullif(suggested, label) as suggested,
        doubt,
        case
            when conflicts then 'conflict'
            when doubt > 0.75 and suggested <> label then 'likely_wrong'
            when plain in (select plain from testing) then 'overlap'
        end as issue
    from training
    left join conflicting using (plain)
    left join judged using (doc_key)
)

from issues
where issue is not null
