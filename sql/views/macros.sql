-- Brackets tell the subword "card" from the word.
create or replace macro shown_term(family, term) as
    case when family = 'subwords' then '[' || term || ']' else term end;

-- A document's labels as a list. The separator is null in a single-label task.
create or replace macro label_list(label, separator) as
    coalesce(string_split(label, separator), [label]);

-- A new document becomes a training one when a person corrects it. `origin` is that of its label.
create or replace macro present_split(split, origin) as
    case when split = 'new' and origin <> 'load' then 'train' else split end;

-- Names a version of a document on a review sheet, as it stood after the given run last labelled it
-- by its id. It has letters at both ends, so that no spreadsheet takes it for a number.
create or replace macro review_key(doc_key, text_hash, labelled_by) as
    printf('k%d-%016xk', doc_key, xor(text_hash, coalesce(labelled_by, 0)::ubigint));
