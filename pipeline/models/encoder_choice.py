"""The settings of a cascade's encoder, and how those that are left open follow from the texts."""

from typing import Annotated

import polars as pl
from msgspec import Meta

from pipeline.features.encoders.pieces import Pieces
from pipeline.features.encoders.source import Source
from pipeline.features.encoders.usage import Pooling, Usage, own_limit, own_pooling, own_prefix
from pipeline.models.linear import Linear
from pipeline.text.scripts import is_english, sample_of
from warehouse.errors import UserError
from warehouse.wording import setting

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
# The same weights, in a form that needs no torch.
ENGLISH_ONNX = "Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"
MULTILINGUAL = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    "@e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
)


class EncoderOptions(Linear.Options, frozen=True):
    encoder: str | None = None
    pooling: Pooling | None = None
    prefix: str | None = None
    max_tokens: Annotated[int, Meta(ge=8, le=8192)] | None = None
    encoded_share: Annotated[float, Meta(gt=0, le=1)] | None = None
    quantize: bool = False


def chosen_source(options: EncoderOptions, texts: pl.Series, english: str) -> Source:
    return Source.named(options.encoder or (english if is_english(texts) else MULTILINGUAL))


def chosen_usage(options: EncoderOptions, source: Source, usual_tokens: int) -> Usage:
    with source.blamed():
        return Usage(
            pooling=options.pooling or own_pooling(source.folder),
            prefix=own_prefix(source.folder) if options.prefix is None else options.prefix,
            max_tokens=min(options.max_tokens or usual_tokens, own_limit(source.folder)),
        )


def require_readable(pieces: Pieces, texts: pl.Series, source: Source) -> None:
    if pieces.can_read(sample_of(texts)).mean() < 0.5:
        raise UserError(
            f'The encoder "{source.name}" cannot read the language of these texts.\n'
            f"Name a multilingual one with {setting('encoder', 'NAME_OR_FOLDER')}, "
            "or leave that setting out."
        )
