create or replace temp table incoming (
    position bigint, doc_id varchar, text varchar, label varchar, split varchar, member varchar,
    line bigint, extra varchar, id_hash ubigint, text_hash ubigint, text_bytes integer
);

create or replace temp table incoming_rejects (
    member varchar, line bigint, reason varchar, raw varchar
);
