-- The functions hash_objects and split_blob come from warehouse/migrations.py.

-- Documents -------------------------------------------------------------------------------------

-- Ids, like texts, take longer to compress than all else takes to store.
alter table record.document_versions add column plain_id varchar using compression 'uncompressed';
alter table record.document_versions alter plain_id type varchar using doc_id;
alter table record.document_versions drop doc_id;
alter table record.document_versions rename plain_id to doc_id;

-- `extra` may now be null where the file has no other columns.

-- The document's own date, where --time names a column.
alter table record.document_versions add column created_at timestamptz;

-- Stands for the other columns of a row that has no id.
alter table record.document_versions add column extra_hash ubigint;

update record.document_versions as versions
set extra_hash = hash_objects(
    if(joined_columns is null, extra, json_merge_patch(extra, joined_columns))::varchar
)
from (
    select
        source_id,
        reading ->> '$.text[*]' as names,
        if(len(names) > 1, to_json(map(names, [null for _ in names])), null) as joined_columns
    from record.sources
    where not has_ids
) as sources
where versions.source_id = sources.source_id;

-- A file's rows that were documents already: `length` neighbouring rows, with as many rising keys.
create table record.known_rows (
    run_id integer, source_id integer, first_position bigint, first_key bigint, length bigint
);

-- The same row in the file that took this one's place, which may have given it another id.
alter table record.superseded add column successor_key bigint;

update record.superseded
set successor_key = pairs.successor_key
from (
    with old as (
        select superseded.run_id, doc_key, text_hash, sources.has_ids, sources.checksum,
            row_number() over (partition by superseded.run_id, text_hash order by doc_key) as nth
        from record.superseded
        join record.document_versions using (doc_key)
        join record.sources as sources using (source_id)
    ),

    new as (
        select versions.run_id, doc_key, text_hash, sources.checksum,
            row_number() over (partition by versions.run_id, text_hash order by doc_key) as nth
        from record.document_versions as versions
        join record.sources as sources using (source_id)
        where versions.run_id in (select run_id from record.superseded)
    )

    select old.doc_key, new.doc_key as successor_key
    from old
    join new using (run_id, text_hash, nth)
    where not old.has_ids or old.checksum = new.checksum
) as pairs
where superseded.doc_key = pairs.doc_key;

-- The id that the row would have had, where that can be told.
alter table record.rejected_rows add column doc_id varchar;

update record.rejected_rows as rejects
set doc_id = 'd' || sha256(checksum || coalesce(sheet, ''))[:15] || '-' || line
from record.sources as sources
where rejects.source_id = sources.source_id and not has_ids and member is null;

-- Labels ----------------------------------------------------------------------------------------

-- In later_labels, origin may now also be random, copy, retired or undo. Rows of the last are only
-- for the history. `given_by` is the run that first gave the label, to this version or an earlier
-- one, and `split` is where it moves a new document.
alter table record.later_labels add column given_by integer;
alter table record.later_labels add column split varchar;

update record.later_labels set given_by = run_id, split = if(origin = 'load', null, 'train');

create table record.undone_runs (run_id integer, undone_run_id integer);

-- action is rename, merge, retire, or restore for a retired name that is in use again.
create table record.class_changes (
    run_id integer, task varchar, action varchar, label varchar, new_label varchar
);

-- What a label, or a set of labels, that some run stored has come to mean: as a document's label, and
-- as an answer. It follows from the two tables above, and spares the views from working that out.
create table record.present_names (
    run_id integer, task varchar, stored_by integer, stored varchar,
    as_label varchar, as_answer varchar, is_retired boolean
);

create table record.declared_classes (
    run_id integer, task varchar, label varchar, description varchar
);

create table record.discoveries (run_id integer, task varchar);

-- Each document has those of its group's telling terms that it holds, so that they go with it.
create table record.discovered (
    run_id integer, topic integer, rank integer, doc_key bigint, terms varchar[]
);

-- Models ----------------------------------------------------------------------------------------

-- A file is stored once, however many models use it, in parts of 32 kB. Its checksum is the
-- SHA-256 of its parts' SHA-256s, in hexadecimal and end to end.
create table record.file_parts (
    run_id integer, checksum varchar, part integer, content blob using compression 'uncompressed'
);

create temp table parts as
select
    run_id, model_id, name,
    part * 128 + generate_subscripts(pieces, 1) - 1 as part,
    unnest(pieces) as content
from (select * exclude (content), split_blob(content, 32768) as pieces from record.model_files);

drop table record.model_files;

create table record.model_files as
select run_id, model_id, name, sha256(string_agg(sha256(content), '' order by part)) as checksum
from parts
group by all;

insert into record.file_parts
select parts.run_id, checksum, part, content
from parts
join (from record.model_files qualify row_number() over (partition by checksum order by model_id) = 1)
    using (model_id, name);

drop table parts;

-- The unlabelled documents that a model has learnt from.
create table record.studied_rows (run_id integer, model_id integer, doc_key bigint);

-- `encoder` is the checksum of the one that made the vector.
create table record.document_vectors (
    run_id integer, doc_key bigint, encoder varchar, vector float[]
);

-- action may now also be threshold, and such a row has the new `thresholds`. Each row names the run
-- whose thresholds hold from then on, or null for those that the model came with.
alter table record.production_changes add column thresholds json;
alter table record.production_changes add column thresholds_run_id integer;

-- Answers ---------------------------------------------------------------------------------------

-- The likeliest classes behind a model's answer, where --top asked for them.
create table record.answer_scores (
    run_id integer, model_id integer, doc_key bigint, rank smallint, label varchar, probability float
);

-- Nights ----------------------------------------------------------------------------------------

-- A run has a night for each day that its documents are dated. A day that comes again gets a new
-- night, whose profile includes the earlier one's.
alter table record.nights add column night_id integer;
alter table record.nights add column day date;

update record.nights set night_id = run_id;

alter table record.accepted_nights rename column night_run_id to night_id;

-- A night can be judged again, by a later run. If it is normal, `anchor_id` is the accepted night that
-- it is like, or 0 for the hold-out. `label` is the class that a measure is about.
alter table record.measurements add column night_id integer;
alter table record.measurements add column anchor_id integer;
alter table record.measurements add column label varchar;

update record.measurements as own
set
    night_id = run_id,
    alarm = alarm and run_id not in (select night_id from record.accepted_nights),
    anchor_id = case when run_id not in (select run_id from record.measurements where alarm) then (
        select coalesce(max(night_id), 0) from record.accepted_nights where night_id < own.run_id
    ) end;

-- Format 1 worked the accuracy out in a view, by this rule.
insert into record.measurements by name
with judged as (
    select
        answers.run_id,
        model_id,
        count(*) as documents,
        avg((coalesce(later.label, versions.label) is not distinct from predicted)::integer) as value
    from record.answers as answers
    join record.nights using (run_id)
    join record.document_versions as versions using (doc_key)
    left join (
        select doc_key, arg_max(label, run_id) as label, arg_max(origin, run_id) as origin
        from record.later_labels
        group by doc_key
    ) as later using (doc_key)
    anti join record.learnt_rows using (model_id, doc_key)
    where coalesce(later.label, versions.label) is not null and origin is distinct from 'review'
    group by all
),

levels as (
    select
        judged.*,
        (card ->> '$.holdout_accuracy')::double as usual,
        usual - value > greatest(0.1, 4 * sqrt((usual * (1 - usual) + 0.05) / documents)) as is_low,
        judged.run_id in (select night_id from record.accepted_nights) as is_accepted
    from judged
    join record.model_cards using (model_id)
)

select
    run_id, run_id as night_id, 'accuracy' as measure, value,
    if(is_low and is_accepted, value, usual) as baseline,
    coalesce(is_low and not is_accepted, false) as alarm
from levels;

-- Deleting --------------------------------------------------------------------------------------

-- reason is forgotten or pruned. A forgotten reject has no doc_key, and text_hash is of its line.
alter table record.tombstones add column reason varchar;
alter table record.tombstones add column extra_hash ubigint;

update record.tombstones set reason = 'forgotten';

-- The bytes of each row that was long when it was written. warehouse/memory.py tells why.
create table long_rows as
select text_bytes::bigint as bytes
from record.document_versions
where text_bytes > 32768;
