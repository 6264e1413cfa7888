"""Where an encoder's files are: in a folder, or at one revision on the Hugging Face hub."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from logging import ERROR
from pathlib import Path
from typing import Self

from pipeline.extras import require
from pipeline.progress import progress
from warehouse.errors import UserError, is_machine_trouble, was_interrupted

SAFETENSORS = ("model.safetensors", "model-*-of-*.safetensors")
# All but the weights.
_DESCRIPTION = ["*.json", "*.txt", "*.model", "README.md"]
_ADVICE = (
    "The setting encoder takes a folder, or a name on huggingface.co with @REVISION if wanted."
)


@dataclass(frozen=True)
class Source:
    folder: Path
    # None for a folder of the user's.
    repository: str | None = None

    @classmethod
    def named(cls, name: str) -> Self:
        if (folder := Path(name).expanduser()).is_dir():
            return cls(folder.resolve())
        repository, _, revision = name.partition("@")
        return cls(_download(repository, revision or None, _DESCRIPTION), repository)

    @property
    def revision(self) -> str:
        """The hub's client names its folders by commit."""
        return self.folder.name

    @property
    def name(self) -> str:
        """What gives the same files again."""
        return f"{self.repository}@{self.revision}" if self.repository else str(self.folder)

    def find(self, *patterns: str) -> Path | None:
        """The first of these that it has. They are downloaded one by one, until there is one."""
        for pattern in patterns:
            if self.repository:
                _download(self.repository, self.revision, [pattern])
            if found := sorted(self.folder.glob(pattern)):
                return found[0]
        return None

    def lacks(self, what: str) -> UserError:
        return UserError(f'The encoder "{self.name}" has no {what}.\n{_ADVICE}')

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Each library has errors of its own for a file that is amiss."""
        try:
            yield
        except Exception as error:
            is_ours = isinstance(error, UserError) or was_interrupted(error)
            # transformers reports a wrong file as an OSError, but without a number.
            if is_ours or (is_machine_trouble(error) and getattr(error, "errno", True)):
                raise
            raise UserError(
                f'The encoder "{self.name}" cannot be used: {_first_line(error)}\n{_ADVICE}'
            ) from error


def _download(repository: str, revision: str | None, patterns: list[str]) -> Path:
    require("huggingface_hub", "encoder")
    from huggingface_hub import errors, snapshot_download

    try:
        with _quietly(), progress(f"Fetching {repository}"):
            return Path(snapshot_download(repository, revision=revision, allow_patterns=patterns))
    except (errors.HFValidationError, errors.RepositoryNotFoundError):
        raise UserError(
            f'The encoder "{repository}" is neither a folder nor a model on the hub.\n{_ADVICE}'
        ) from None
    except Exception as error:  # The client passes on those of its HTTP and storage libraries.
        raise UserError(
            f'The encoder "{repository}" could not be downloaded: {_first_line(error)}\n'
            f"Nothing was stored. If the connection dropped, run this again. {_ADVICE}"
        ) from error


@contextmanager
def _quietly() -> Iterator[None]:
    """The client's bars would fill a log with a line for each file that it already has."""
    from huggingface_hub.utils import logging
    from huggingface_hub.utils.tqdm import (
        are_progress_bars_disabled,
        disable_progress_bars,
        enable_progress_bars,
    )

    had_bars, level = not are_progress_bars_disabled(), logging.get_verbosity()
    disable_progress_bars()
    logging.set_verbosity(ERROR)
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            enable_progress_bars()


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0]
