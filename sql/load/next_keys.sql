-- Sources outlive their documents, so no key is used twice, even after forget or prune.
select coalesce(max(source_id), 0) + 1, coalesce(max(last_key), 0) + 1
from record.sources
