"""An encoder with a head on it, in torch: what a fine-tuning changes."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from pipeline.features.bag import Floats
from pipeline.features.encoders.network import Network
from pipeline.features.encoders.usage import Usage

# The typical length of a vector less the mean one, once it is scaled for the head.
_SPREAD, _LARGEST_SCALE = 14, 64
_SMOOTHING = 0.1


class Batch(NamedTuple):
    ids: list[list[int]]
    # A class number for each text, or a row of flags.
    targets: np.ndarray
    weights: np.ndarray


class Student:
    def __init__(self, network: Network, usage: Usage, classes: int, sample: list[Batch]) -> None:
        """The head starts at each class's mean vector in the sample. A random one would send
        noise through the encoder, and undo what it knows.
        """
        self.device = torch.accelerator.current_accelerator(check_available=True) or torch.device(
            "cpu"
        )
        self.network, self._usage = network.to(self.device), usage
        self._is_exclusive = sample[0].targets.ndim == 1
        with torch.no_grad():
            vectors = torch.cat([self._vectors(batch.ids) for batch in sample])
        targets = self._tensor(np.concatenate([batch.targets for batch in sample]))
        flags = functional.one_hot(targets.long(), classes) if self._is_exclusive else targets
        self._centre = vectors.mean(dim=0)
        spread = (vectors - self._centre).norm(dim=1).mean()
        self._scale = float((_SPREAD / spread).clamp(max=_LARGEST_SCALE))
        self._weights = functional.normalize((vectors - self._centre).T @ flags.float(), dim=0)
        shares = (flags.sum(dim=0) + 1) / (len(flags) + 2)
        self._bias = shares.log() - shares.log().mean() if self._is_exclusive else shares.logit()

    def parameters(self) -> tuple[list[Any], list[Any]]:
        """The encoder's, and the head's. The word vectors stay as they are."""
        self.network.body.get_input_embeddings().requires_grad_(False)
        layers = [each for each in self.network.parameters() if each.requires_grad]
        return layers, [self._weights.requires_grad_(), self._bias.requires_grad_()]

    def head(self) -> Floats:
        weights = self._weights.detach() * self._scale
        rows = torch.vstack([weights, self._bias.detach() - self._centre @ weights])
        return np.asarray(rows.cpu().numpy())

    def loss(self, batch: Batch) -> tuple[torch.Tensor, int]:
        """The sum over the batch, and how many of its texts get exactly their labels."""
        scores = (
            self._vectors(batch.ids) - self._centre
        ) @ self._weights * self._scale + self._bias
        targets = self._tensor(batch.targets)
        if self._is_exclusive:
            losses = functional.cross_entropy(
                scores, targets.long(), reduction="none", label_smoothing=_SMOOTHING
            )
            right = scores.argmax(dim=1) == targets
        else:
            losses = functional.binary_cross_entropy_with_logits(
                scores, targets.float(), reduction="none"
            ).sum(dim=1)
            right = ((scores > 0) == targets).all(dim=1)
        return losses @ self._tensor(batch.weights.astype(np.float32)), int(right.sum())

    def _vectors(self, ids: list[list[int]]) -> torch.Tensor:
        lengths = np.array(list(map(len, ids)))
        mask = np.arange(lengths.max()) < lengths[:, None]
        padded = np.full(mask.shape, self.network.padding_id)
        padded[mask] = np.concatenate(ids)
        with torch.autocast(self.device.type, torch.bfloat16, _has_bfloat16(self.device)):
            states = self.network(self._tensor(padded), self._tensor(mask).long())
        weights = self._tensor(self._usage.token_weights(lengths))
        return functional.normalize((states.float() * weights[..., None]).sum(dim=1))

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, device=self.device)


def _has_bfloat16(device: torch.device) -> bool:
    """It makes a step three times as fast where the hardware has it, and slower elsewhere."""
    if device.type == "cpu":
        return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
