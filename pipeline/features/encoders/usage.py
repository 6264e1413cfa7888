"""How an encoder is meant to be used, as its own files say."""

import json
import re
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pipeline.features.bag import Floats
from pipeline.settings import Frozen
from warehouse.errors import UserError
from warehouse.wording import setting

Pooling = Literal["mean", "first", "last"]

_POOLINGS: dict[str, Pooling] = {
    **dict.fromkeys(("mean", "mean_tokens", "mean_sqrt_len_tokens"), "mean"),
    **dict.fromkeys(("cls", "cls_token"), "first"),
    **dict.fromkeys(("lasttoken", "last_token"), "last"),
}
# The names of the prompts that suit classifying, best first.
_PURPOSES = ("classification", "query")


class Usage(Frozen, frozen=True):
    pooling: Pooling = "mean"
    prefix: str = ""
    max_tokens: int = 128

    def token_weights(self, lengths: NDArray[np.int64]) -> Floats:
        """How much each token adds to its text's vector: a row a text, padded with zeros."""
        places, lengths = np.arange(lengths.max()), lengths[:, None]
        if self.pooling == "mean":
            return np.asarray((places < lengths) / lengths, np.float32)
        chosen = lengths - 1 if self.pooling == "last" else np.zeros_like(lengths)
        return np.asarray(places == chosen, np.float32)


def own_pooling(folder: Path) -> Pooling:
    """From sentence-transformers' file. A repository of ONNX files may say it only in its card."""
    config = _json(folder / "1_Pooling/config.json")
    modes = [key.removeprefix("pooling_mode_") for key, on in config.items() if on is True]
    named = [config["pooling_mode"]] if "pooling_mode" in config else []
    in_card = re.findall(r"""pooling: ['"](\w+)['"]""", _card(folder))
    mode = str([*named, *(each for each in modes if each != "include_prompt"), *in_card, "mean"][0])
    if mode not in _POOLINGS:
        raise UserError(
            f'The encoder pools its tokens by "{mode}", which labelmill does not do.\n'
            f"Choose another encoder, or try {setting('pooling', 'mean')}."
        )
    return _POOLINGS[mode]


def own_prefix(folder: Path) -> str:
    """From sentence-transformers' prompts, or else as the examples in its card quote one."""
    config = _json(folder / "config_sentence_transformers.json")
    prompts = {name.lower(): prompt for name, prompt in (config.get("prompts") or {}).items()}
    for name in (str(config.get("default_prompt_name")).lower(), *_PURPOSES):
        if prompts.get(name):
            return str(prompts[name])
    card = _card(folder)
    return next((f"{name}: " for name in _PURPOSES if re.search(f"""['"]{name}: """, card)), "")


def own_limit(folder: Path) -> int:
    """The most tokens that it can take. RoBERTa and its kin keep two positions for padding."""
    return int(_json(folder / "config.json").get("max_position_embeddings") or 514) - 2


def _json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def _card(folder: Path) -> str:
    path = folder / "README.md"
    return path.read_text("utf-8", errors="replace") if path.is_file() else ""
