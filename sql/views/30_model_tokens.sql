-- One row per model and token of a training text, or of a text scored with --keep-tokens.
select
    task,
    model_id,
    doc_id,
    family,
    generate_subscripts(tokens, 1) as position,
    unnest(tokens) as token,
    doc_key
from internal.token_lists
