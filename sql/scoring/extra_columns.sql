-- One row per column that the documents of some sources keep in `extra`, in the files' order.
with columns as (
    select source_id, unnest(extra_columns) as name, generate_subscripts(extra_columns, 1) as place
    from record.sources
    where source_id in (from used)
)

select name
from columns
group by name
order by min((source_id, place))
