-- One row per term that the production model knows.
from model_vocabulary
semi join internal.production using (model_id)
