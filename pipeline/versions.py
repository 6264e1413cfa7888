"""The versions of the code that gave a result."""

import platform
import sys

from pipeline import __version__

_LIBRARIES = (
    *(
        "duckdb",
        "polars",
        "pyarrow",
        "numpy",
        "scipy",
        "chardet",
        "numba",
        "sklearn",
        "xgboost",
        "skops",
    ),
    *("tensorflow", "keras", "onnxruntime", "tokenizers", "torch", "transformers", "distributed"),
    *("rjieba", "jieba", "nltk", "mecab_ko"),
)


def loaded_versions() -> dict[str, str]:
    """Of labelmill, Python, and each library that this process has used so far."""
    used = {name: library_version(name) for name in _LIBRARIES if name in sys.modules}
    return {"labelmill": __version__, "python": platform.python_version(), **used}


def library_version(name: str) -> str:
    if found := getattr(sys.modules.get(name), "__version__", None):
        return str(found)
    from importlib.metadata import version  # Slow to import, and seldom needed.

    return version(name)
