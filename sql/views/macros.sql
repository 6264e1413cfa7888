-- Brackets tell the subword "card" from the word.
create or replace macro shown_term(family, term) as
    case when family = 'subwords' then '[' || term || ']' else term end;

-- A document's labels as a list. The separator is null in a single-label task.
create or replace macro label_list(label, separator) as
    coalesce(string_split(label, separator), [label]);
