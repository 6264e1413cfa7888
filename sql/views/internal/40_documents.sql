-- One row per document: its current version.
from internal.versions
anti join record.superseded using (doc_key)
