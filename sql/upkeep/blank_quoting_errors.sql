update record.run_ends
set error = '(forgotten)'
where run_id in (select thinned_run_id from record.deletions where run_id = $run_id and table_name = 'run_ends')
