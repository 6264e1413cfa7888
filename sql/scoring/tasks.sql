-- One row per task that has a model in production, or documents that wait for one.
select task from internal.production
union
select task from record.sources where split = 'new' and loaded > 0
order by task
