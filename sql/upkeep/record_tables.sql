-- One row per table of the record.
select table_name
from duckdb_tables()
where database_name = current_database() and schema_name = 'record'
