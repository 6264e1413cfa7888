-- What must hold in every warehouse. Each query finds the rows that break its rule.

select 'a key is used twice' from record.document_versions group by doc_key having count(*) > 1;

select 'an id has two current versions' from documents group by task, doc_id having count(*) > 1;

select 'an answer has no document' from record.answers anti join record.document_versions using (doc_key);

select 'a document names no run' from record.document_versions anti join record.run_ends using (run_id);

select 'a run ended twice' from record.run_ends group by run_id having count(*) > 1;

-- With a model.

select 'a document has two predictions' from predictions group by doc_key having count(*) > 1;

select 'no evidence and no answer go together' from prediction_history
where (status = 'no_evidence') <> (predicted is null);

select 'a model was tested on a row that it learnt' from evaluations
semi join training_rows using (model_id, doc_key)
where role <> 'holdout';
