-- One row per group that the task's latest discover found.
select
    topic,
    count(*) as size,
    coalesce(string_split(any_value(terms), ', '), []) as terms,
    list(text order by rank) filter (rank <= 3) as examples
from discoveries
where task = $task
group by topic
order by topic
