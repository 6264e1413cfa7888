-- outcome: known, unlabelled (known, and its label is filled in), relabelled (known, and its other
-- label is ignored) or forgotten.
create or replace temp table settled (position bigint, doc_key bigint, outcome varchar);

create or replace temp table retired (doc_key bigint);

create or replace temp table doubles (position bigint);
