-- One row per current document and term, as the production model counts it.
from model_bow
semi join internal.production using (model_id)
anti join record.superseded using (doc_key)
