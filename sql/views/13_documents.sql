-- One row per document: its current version.
from document_versions
anti join record.superseded using (doc_key)
