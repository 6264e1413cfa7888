"""A model on its own: it needs no warehouse, and stores nothing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

from pipeline.api.keywords import (
    FileKeywords,
    PathLike,
    as_path,
    listed,
    read_options,
    refuse_unknown,
)
from pipeline.progress import showing_progress

if TYPE_CHECKING:
    import numpy as np
    import polars as pl
    from numpy.typing import NDArray

    from pipeline.registry.archive import Archive
    from pipeline.report.explain import Explanation
    from pipeline.score.predicting import Predicted

Columns = str | Sequence[str] | None


def load_model(path: PathLike) -> Model:
    """Open a file that `export` wrote. It holds data only, and loading it runs none."""
    from pipeline.registry.archive import read_archive

    return Model(read_archive(as_path(path)), str(path))


class Model:
    """Answers exactly as `score` does. It can be pickled, and shared between threads.

    Wherever `texts` are asked for, they are one text, a list or column of them, or a frame. In a
    frame the text's column is found as in a file, unless `text` names it.
    """

    def __init__(self, archive: Archive, name: str = "The model") -> None:
        self._archive, self._model = archive, archive.packed.unpack(name)

    def __repr__(self) -> str:
        return f"<labelmill.Model: {self.kind}, {len(self.classes)} classes>"

    def __reduce__(self) -> tuple[type[Model], tuple[Archive]]:
        return Model, (self._archive,)

    @property
    def classes(self) -> list[str]:
        """The labels that it can give, in the order of `predict_proba`'s columns."""
        return list(self._model.classes)

    @property
    def kind(self) -> str:
        """Such as linear or cascade."""
        return self._model.card.settings.model

    @property
    def threshold(self) -> float:
        """An answer less confident than this has the status `review`, unless its class has
        a threshold of its own.
        """
        return self._model.card.calibration.threshold

    def predict(self, texts: Any, *, text: Columns = None, top: int = 0) -> Any:
        """A frame of predicted, confidence and status: pandas for pandas, Arrow for Arrow, or else
        polars. `top=N` adds label_1, probability_1 and so on.
        """
        from pipeline.api.frames import like
        from pipeline.score.showing import shown_answers

        return like(texts, shown_answers(self._model, self._texts(texts, text), top))

    def predict_proba(self, texts: Any, *, text: Columns = None) -> NDArray[np.float32]:
        """The calibrated chances: a row a text, and a column for each of `classes`."""
        import numpy as np

        return np.vstack(
            self._model.in_batches(self._model.probabilities, self._texts(texts, text))
        )

    def predict_files(
        self,
        *paths: PathLike,
        output: PathLike,
        text: Columns = None,
        top: int = 0,
        progress: bool = False,
        **options: Unpack[FileKeywords],
    ) -> Predicted:
        """The command `predict`: write each row of files of any size beside its answer."""
        from pipeline.score.predicting import predict_files

        refuse_unknown(options, FileKeywords)
        read = read_options({**options, "text": text, "label": ""})
        with showing_progress(progress):
            return predict_files(
                self._model,
                self._archive.text_columns,
                list(map(as_path, paths)),
                read,
                top,
                as_path(output),
            )

    def explain(self, text: str) -> Explanation:
        """Why a text gets its label."""
        from pipeline.report.explain import explain_text

        return explain_text(self._model, None, text)

    def export(self, path: PathLike = "model.zip") -> None:
        """Write the file that `load_model` and `Task.import_` read."""
        from pipeline.registry.archive import write_archive

        write_archive(self._archive, as_path(path))

    def _texts(self, texts: Any, columns: Columns) -> pl.Series:
        from pipeline.api.frames import as_texts

        found, _ = as_texts(texts, listed(columns), self._archive.text_columns)
        return found
