-- Brackets tell the subword "card" from the word.
create or replace macro shown_term(family, term) as
    case when family = 'subwords' then '[' || term || ']' else term end;

-- A document's labels as a list. The separator is null in a single-label task.
create or replace macro label_list(label, separator) as
    coalesce(string_split(label, separator), [label]);

-- A label as it stands now, given its row of internal.present_names, if it has one.
create or replace macro present_label(label, stored, as_label) as
    case when stored is null then label else as_label end;

-- Only a new document changes its split, when it gets a label.
create or replace macro present_split(split, moved_to) as
    case when split = 'new' then coalesce(moved_to, split) else split end;

-- A JSON object of numbers, as a list of key and value.
create or replace macro entries(object) as map_entries(object::map(varchar, double));

-- Names a version of a document on a review sheet, as it stood after the given run last labelled it
-- by its id. It starts with a letter, so that no spreadsheet takes it for a number. On a sheet it
-- ends in r if the row was drawn at random, and else in k.
create or replace macro review_key(doc_key, text_hash, labelled_by) as
    printf('k%d-%016x', doc_key, xor(text_hash, coalesce(labelled_by, 0)::ubigint));

-- Whether an answer is worth a person's look.
create or replace macro needs_review(status, confidence) as status = 'review' or confidence < 0.8;
