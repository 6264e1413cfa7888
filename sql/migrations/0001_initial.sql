-- The record. Every table is append-only, has a run_id, and is published run by run.
-- There are no keys: DuckDB holds a key's index in memory. The tests check them as invariants.

create table migrations (version integer, name varchar, applied_at timestamptz);

create schema record;

-- Runs ------------------------------------------------------------------------------------------

create table record.run_starts (
    run_id integer, task varchar, command varchar, arguments json, versions json,
    "user" varchar, host varchar, started_at timestamptz
);

create table record.run_ends (
    run_id integer, status varchar, finished_at timestamptz, counts json, inputs json,
    versions json,          -- by now, with the libraries that the work itself brought in
    error varchar
);

-- Documents -------------------------------------------------------------------------------------

-- One row each time that a file is read. Its new documents have keys first_key to last_key.
create table record.sources (
    run_id integer, task varchar, source_id integer, command varchar,
    path varchar, sheet varchar, checksum varchar,
    reading json,           -- how it was understood: format, encoding, columns, splits
    choices json,           -- what the task remembers for its next file
    label_separator varchar, labels varchar[], extra_columns varchar[], split varchar,
    has_ids boolean,
    first_key bigint, last_key bigint,
    loaded bigint, known bigint, rejected bigint, forgotten bigint
);

-- doc_key rises and is never used twice. The hashes are 64-bit XXH3 of UTF-8.
create table record.document_versions (
    run_id integer, task varchar, doc_key bigint, source_id integer, doc_id varchar,
    text varchar using compression 'uncompressed',  -- which halves the time to store a file
    label varchar, split varchar,
    member varchar,         -- the file, where the source is a folder
    line bigint, extra json, id_hash ubigint, text_hash ubigint, text_bytes integer
);

create table record.superseded (run_id integer, doc_key bigint);

-- Labels that came after their document. origin is load, label or review.
create table record.later_labels (
    run_id integer, task varchar, doc_key bigint, label varchar, origin varchar
);

create table record.rejected_rows (
    run_id integer, task varchar, source_id integer, member varchar, line bigint,
    reason varchar, raw varchar
);

-- A document's tokens under the settings that `tokenizing` is a hash of. In `characters` every
-- character is a token; in `words` a space ends one.
create table record.token_lines (
    run_id integer, doc_key bigint, tokenizing varchar, characters varchar, words varchar
);

-- Models ----------------------------------------------------------------------------------------

create table record.model_cards (
    run_id integer, task varchar, model_id integer, kind varchar, tokenizing varchar,
    card json,              -- settings, labels, decision, baseline, probes, library versions
    checksum varchar, size_bytes bigint, training_seconds double, texts_per_second double
);

create table record.model_files (
    run_id integer, model_id integer, name varchar, part integer, content blob
);

create table record.model_terms (
    run_id integer, model_id integer, term_id integer, family varchar, term varchar,
    documents integer, idf double
);

create table record.learnt_rows (run_id integer, model_id integer, doc_key bigint, label varchar);

create table record.evaluated_rows (
    run_id integer, model_id integer, doc_key bigint, role varchar, fold integer,
    predicted varchar, confidence float, status varchar, stage varchar
);

create table record.model_epochs (
    run_id integer, model_id integer, epoch integer, loss double, accuracy double,
    validation_loss double, validation_accuracy double, seconds double
);

create table record.search_trials (
    run_id integer, task varchar, model_id integer, trial integer, settings json,
    accuracy double, macro_f1 double, seconds double, chosen boolean
);

create table record.rankings (
    run_id integer, task varchar, model_id integer, rank integer,
    accuracy double, accuracy_low double, accuracy_high double,
    macro_f1 double, macro_f1_low double, macro_f1_high double, behind_leader boolean
);

create table record.production_changes (
    run_id integer, task varchar, model_id integer, action varchar, reason varchar,
    evidence json, changed_at timestamptz
);

create table record.checks (run_id integer, task varchar);

create table record.suspects (
    run_id integer, doc_key bigint, label varchar, suggested varchar, issue varchar, doubt double
);

-- Answers ---------------------------------------------------------------------------------------

-- What all of a run's answers share, kept here so that `answers` is narrow and quick to write.
create table record.scorings (
    run_id integer, task varchar, model_id integer, role varchar, stage varchar,
    scored_at timestamptz
);

-- `stage` is null where the scoring's own stage answered.
create table record.answers (
    run_id integer, doc_key bigint, predicted varchar, confidence float,
    status enum ('ok', 'review', 'no_evidence'), stage varchar
);

-- A production answer that a rescoring has overruled.
create table record.overruled (run_id integer, doc_key bigint, answer_run_id integer);

-- Every new document of the task up to this key has a production answer.
create table record.watermarks (run_id integer, task varchar, doc_key bigint);

create table record.nights (run_id integer, task varchar, model_id integer, profile json);

create table record.measurements (
    run_id integer, measure varchar, value double, baseline double, alarm boolean
);

create table record.accepted_nights (run_id integer, night_run_id integer);

-- Deleting --------------------------------------------------------------------------------------

-- What is left of a forgotten document: enough to know it again, and nothing to read.
create table record.tombstones (
    run_id integer, task varchar, doc_key bigint, id_hash ubigint, text_hash ubigint,
    text_bytes integer
);

create table record.pruned_models (run_id integer, model_id integer);

create table record.deletions (
    run_id integer, thinned_run_id integer, table_name varchar, deleted bigint
);
