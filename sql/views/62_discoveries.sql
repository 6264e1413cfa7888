-- One row per document in a group that the task's latest discover found.
with members as (
    from record.discovered
    where run_id in (select max(run_id) from record.discoveries group by task)
),

held as (
    select run_id, topic, term, count(*) as holders
    from (select run_id, topic, unnest(terms) as term from members)
    group by run_id, topic, term
),

topics as (
    select run_id, topic, string_agg(term, ', ' order by holders desc, term) as terms
    from held
    group by run_id, topic
)

select
    task,
    members.topic,  -- The group. 1 is the most notable.
    topics.terms,  -- What sets the group apart, the commonest first.
    rank,  -- The document's place in its group. 1 is the most typical.
    doc_id,
    text,
    label,
    members.run_id,
    doc_key
from members
left join topics on topics.run_id = members.run_id and topics.topic = members.topic
join internal.documents using (doc_key)
