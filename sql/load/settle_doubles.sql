-- A row that repeats another of its file is that row's document, whether new, known or forgotten.
insert into settled
select
    doubles.position,
    if(settled.position is null, $first_key + first_position, settled.doc_key),
    if(outcome = 'forgotten', outcome, 'known')
from doubles
left join settled on settled.position = first_position
anti join settled as already on already.position = doubles.position
