-- Brackets tell the subword "card" from the word.
create or replace macro shown_term(family, term) as
    case when family = 'subwords' then '[' || term || ']' else term end;

-- A document's labels as a list. The separator is null in a single-label task.
create or replace macro label_list(label, separator) as
    coalesce(string_split(label, separator), [label]);

-- A new document becomes a training one when a person corrects it. `origin` is that of its label.
create or replace macro present_split(split, origin) as
    case when split = 'new' and origin not in ('load', 'copy') then 'train' else split end;

-- Names a version of a document on a review sheet, as it stood after the given run last labelled it
-- by its id. It starts with a letter, so that no spreadsheet takes it for a number. On a sheet it
-- ends in r if the row was drawn at random, and else in k.
create or replace macro review_key(doc_key, text_hash, labelled_by) as
    printf('k%d-%016x', doc_key, xor(text_hash, coalesce(labelled_by, 0)::ubigint));

-- Whether an answer is worth a person's look.
create or replace macro needs_review(status, confidence) as status = 'review' or confidence < 0.8;
