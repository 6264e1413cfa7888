"""An encoder in torch, from safetensors, and its conversion to ONNX."""

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from pipeline.features.encoders.encoder import TOKENIZER
from pipeline.features.encoders.graph import stored_form
from pipeline.features.encoders.source import SAFETENSORS, Source
from pipeline.progress import progress

# The exporter's state, and the levels of the libraries' logs, are shared by the whole process.
_ONE_AT_A_TIME = threading.RLock()


class Network(torch.nn.Module):
    """Gives a vector for each token. No code of the encoder's own is run, and no pickle is read."""

    def __init__(self, source: Source) -> None:
        super().__init__()
        if not source.find(*SAFETENSORS):
            raise source.lacks("model.safetensors")
        with _quietly(), source.blamed():
            self.body: Any = transformers.AutoModel.from_pretrained(
                source.folder,
                use_safetensors=True,
                trust_remote_code=False,
                dtype=torch.float32,
                attn_implementation="eager",  # Twice as fast to train on a processor.
            )
            found: Any = transformers.AutoTokenizer.from_pretrained(
                source.folder, trust_remote_code=False
            )
            # Where it finds none, transformers makes up one that knows only the special tokens.
            if len(found) <= len(found.all_special_ids):
                raise source.lacks(TOKENIZER)
            self.tokenizer = str(found.backend_tokenizer.to_str()).encode()
        self.source, self.width = source, int(self.body.config.hidden_size)
        self.padding_id = found.pad_token_id or 0
        self.eval()

    def forward(self, input_ids: torch.Tensor, mask: torch.Tensor | None = None) -> Any:
        return self.body(input_ids=input_ids, attention_mask=mask).last_hidden_state

    def stored_form(self, *, quantize: bool) -> dict[str, bytes]:
        device = self.body.device
        with _quietly(), self.source.blamed(), progress("Converting the encoder"):
            program = torch.onnx.export(
                self.cpu(),
                (torch.arange(4, 12).reshape(2, 4),),
                input_names=["input_ids"],
                dynamic_shapes=({0: "texts", 1: "tokens"},),
                verbose=False,
            )
            assert program
            files = stored_form(program.model_proto, quantize=quantize)
        self.to(device)
        return files | {TOKENIZER: self.tokenizer}


@contextmanager
def _quietly() -> Iterator[None]:
    """They report on unused heads, on torchvision and on their own future."""
    bars: Any = transformers.utils.logging
    logs = [logging.getLogger(name) for name in ("transformers", "torch.onnx", "onnxscript")]
    with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
        had_bars, levels = bars.is_progress_bar_enabled(), [log.level for log in logs]
        bars.disable_progress_bar()
        for log in logs:
            log.setLevel(logging.ERROR)
        try:
            yield
        finally:
            for log, level in zip(logs, levels, strict=True):
                log.setLevel(level)
            if had_bars:
                bars.enable_progress_bar()
