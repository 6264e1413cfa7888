"""Everything that decides what a model is. docs/models.md describes each setting."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Positive = Annotated[int, Meta(ge=1)]
Rate = Annotated[float, Meta(gt=0, le=1e6)]
Share = Annotated[float, Meta(ge=0, lt=1)]
Precision = Annotated[float, Meta(gt=0, le=1)]
Confidence = Annotated[float, Meta(ge=0, le=1)]
Normalization = Literal["NFKC", "NFC", "none"]
Weighting = Literal["damped", "additive", "tfidf", "sublinear", "counts", "binary"]
# The name of a file or a built-in list, until the settings are resolved; then the words themselves.
Words = str | tuple[str, ...]
# Those that decide which answers go to review. They can change without training.
THRESHOLD_SETTINGS = ("precision", "threshold", "class_precisions", "class_thresholds")


class Frozen(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class TextSettings(Frozen, frozen=True, kw_only=True):
    """What decides a text's tokens."""

    normalize: Normalization = "NFKC"
    lowercase: bool = True
    html: Literal["keep", "remove"] = "keep"
    punctuation: Literal["keep", "remove"] = "keep"
    digits: Literal["keep", "mask", "remove"] = "keep"
    stop_words: Words = ()
    tokenizer: str = "auto"
    user_dictionary: Words = ()
    stem: bool = False
    character_ngrams: Annotated[int, Meta(ge=0, le=3)] = 0


class Settings(TextSettings, frozen=True, kw_only=True):
    """A setting that is None is chosen from the data."""

    model: str = "linear"

    ngrams: Annotated[int, Meta(ge=1, le=3)] | None = None
    shortest_ngram: Annotated[int, Meta(ge=1, le=3)] | None = None
    subwords: Annotated[int, Meta(ge=0, le=5)] | None = None
    min_documents: Positive | None = None
    max_terms: Annotated[int, Meta(ge=1, le=600_000)] | None = None
    select_terms: Annotated[int, Meta(ge=0)] | None = None
    weighting: Weighting | None = None

    folds: Annotated[int, Meta(ge=2, le=100)] | None = None
    refit: bool = True
    class_weight: Literal["none", "balanced"] = "none"
    seed: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    precision: Precision | None = None
    threshold: Confidence | None = None
    # The same two, for single classes by name.
    class_precisions: dict[str, Precision] = {}
    class_thresholds: dict[str, Confidence] = {}

    # The settings that belong to the model's kind.
    options: dict[str, Any] = {}

    @property
    def is_additive(self) -> bool:
        """Whether each occurrence of a term simply adds its weight."""
        return self.weighting in {"damped", "additive"}

    @property
    def families(self) -> dict[str, range]:
        """Each family of terms in use, and the lengths that its terms may have."""
        ngrams = range(self.shortest_ngram or 1, (self.ngrams or 1) + 1)
        if self.tokenizer == "characters":
            return {"characters": ngrams}
        lengths = {
            "words": ngrams,
            "subwords": range(2, (self.subwords or 0) + 1),
            "characters": range(1, self.character_ngrams + 1),
        }
        return {family: allowed for family, allowed in lengths.items() if allowed}
