"""Which files a path stands for, and what their names say."""

import glob
import re
from pathlib import Path

import polars as pl

from pipeline.read.names import KNOWN_NAMES, plain_name
from warehouse.errors import UserError
from warehouse.wording import option

Input = Path | pl.DataFrame

_TABLE_SUFFIXES = {".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet", ".xlsx", ".iob"}
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "_success"}
_ABOUT = re.compile(
    r"(readme|licen[cs]e|citation|copying|dataset_(infos?|dict)|sample_?submission)\b",
    re.IGNORECASE,
)
# Training holds out rows of its own, so a development set is more to learn from.
_SPLITS = {
    "train": r"(train(ing)?|dev|val|valid(ation)?)(set|data)?|训练集?|验证集|학습|훈련",
    "test": r"test(ing|set|data)?|测试集?|테스트",
}


def expand(path: Input, format_name: str | None) -> list[Input]:
    """A folder of tables stands for its files. Any other folder is one source, a text a file."""
    if not isinstance(path, Path):
        return [path]
    # Windows' shells leave patterns to the program.
    if not path.exists() and (matches := sorted(glob.glob(as_pattern(path)))):  # noqa: PTH207
        return [file for match in matches for file in expand(Path(match), format_name)]
    if not path.is_dir() or format_name == "folder":
        return [path]
    files = members(path)
    _refuse_labels_apart(path, files)
    data = [file for file in files if not is_about_the_data(file.relative_to(path))]
    tables = [file for file in data if format_name or _is_table(file, path)]
    if not tables:
        _refuse_split_folders(path, files)
        _refuse_files_of_lines(path, data)
        return [path]
    if others := sorted(set(data) - set(tables)):
        raise UserError(
            f"{path} holds both tables, such as {tables[0].name}, and other files, such as "
            f"{others[0].name}.\nName the files to read, "
            f"or take each as one text with {option('format', 'folder')}."
        )
    return [*tables]


def as_pattern(path: Path) -> str:
    """Only * and ? are wild, since names such as week[1].csv are common."""
    return str(path).replace("[", "[[]")


def members(folder: Path) -> list[Path]:
    """The files below a folder. A README beside folders of texts is no text."""
    files = _below(folder)
    if all(file.parent == folder for file in files):
        return files
    return [file for file in files if not is_about_the_data(file.relative_to(folder))]


def is_clutter(name: str) -> bool:
    """Hidden files, and what desktops and Excel leave."""
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER


def is_about_the_data(member: Path) -> bool:
    return len(member.parts) == 1 and bool(_ABOUT.match(member.name))


def named_split(file: Input) -> str | None:
    """The one that a file's name says, or else its folder's."""
    if not isinstance(file, Path):
        return None
    return _split_in(file.name) or _split_in(file.parent.name.removeprefix("partial-"), whole=True)


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _split_in(name: str, *, whole: bool = False) -> str | None:
    words = [name.lower()] if whole else _words(name)
    found = [key for key, spelt in _SPLITS.items() if any(re.fullmatch(spelt, w) for w in words)]
    return found[0] if len(found) == 1 else None


def _words(name: str) -> list[str]:
    return re.split(r"[\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _below(folder: Path) -> list[Path]:
    found = []
    for path in sorted(folder.iterdir()):
        if not is_clutter(path.name):
            found += _below(path) if path.is_dir() else [path]
    return found


def _is_table(file: Path, folder: Path) -> bool:
    """By its ending or, as many tables end in .txt, by its name, a header or its tabs."""
    if suffix_of(file) in _TABLE_SUFFIXES:
        return True
    with file.open("rb") as content:
        lines = content.read(20_000).decode("utf-8", "replace").split("\n")
    if sum(plain_name(cell) in KNOWN_NAMES for cell in re.split("[\t,;]", lines[0][:200])) > 1:
        return True
    tabs = {line.strip().count("\t") for line in lines[:-1]}
    is_even = len(lines) > 5 and len(tabs) == 1 and tabs != {0}
    return file.parent == folder and (is_even or bool(_split_in(file.stem, whole=True)))


def _refuse_files_of_lines(folder: Path, files: list[Path]) -> None:
    if 0 < len(files) <= 10 and all(file.read_bytes().count(b"\n") >= 500 for file in files):
        raise UserError(
            f"{folder} has only a few long files, such as {files[0].name}, which may have a text "
            f"a line.\nName the files to read them so, or take each as one text with "
            f"{option('format', 'folder')}."
        )


def _refuse_split_folders(folder: Path, files: list[Path]) -> None:
    paths = (file.relative_to(folder).parts for file in files)
    if halves := sorted({parts[0] for parts in paths if len(parts) > 2 and _split_in(parts[0])}):
        raise UserError(
            f"{folder} has a folder for each split, with the classes inside those: "
            f"{', '.join(halves)}.\n"
            f"Load each on its own, with {option('split', 'test')} for the test folder."
        )


def _refuse_labels_apart(folder: Path, files: list[Path]) -> None:
    """One file with the texts, and one with as many lines for their labels."""
    for file in files:
        if (
            re.search(r"(^|[_.-])labels?($|[_.-])", file.name)
            and suffix_of(file) not in _TABLE_SUFFIXES
        ):
            lines = file.read_bytes().splitlines()
            repeat = len(lines) > 4 and 2 * len(set(lines)) <= len(lines)
            for other in (each for each in files if each.parent == file.parent and each != file):
                if repeat and len(lines) == len(other.read_bytes().splitlines()):
                    raise UserError(
                        f"In {folder}, {file.name} seems to have the labels for the lines of "
                        f"{other.name}.\nMake one table of them, and load that. In a shell: "
                        f"paste {other.name} {file.name} > table.tsv"
                    )
