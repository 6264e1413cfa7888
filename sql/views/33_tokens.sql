-- One row per token of a current document, as the production model reads it.
from model_tokens
semi join internal.production using (model_id)
anti join record.superseded using (doc_key)
