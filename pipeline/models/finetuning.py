"""Teaches an encoder a task: its batches, its steps and its curves."""

import time
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
import torch

from pipeline.allocator import release_freed_memory
from pipeline.features.bag import Floats
from pipeline.features.encoders.encoder import Encoder
from pipeline.features.encoders.network import Network
from pipeline.features.encoders.pieces import Pieces
from pipeline.models.cascade import SecondStage
from pipeline.models.encoder_choice import ENGLISH, chosen_source, chosen_usage, require_readable
from pipeline.models.examples import NO_FOLD, Examples
from pipeline.models.finetuning_plan import LONGEST_TEXT, FinetuningOptions, Plan, Rows
from pipeline.models.kind import Epoch
from pipeline.models.linear import Linear
from pipeline.models.student import Batch, Student
from pipeline.progress import progress
from warehouse.errors import UserError
from warehouse.wording import counted, log, setting

_USUAL_SHARE = 0.25
_HEAD_RATE = 1e-3
_WARM_UP = 0.1
# The share of tokens that are left out at random. Unlike dropout, it makes a step quicker.
_DROPPED = 0.1
# So many rows start the head, and draw the validation curve.
_SAMPLE_ROWS = 1500
_STEPS_TIMED = 20


class FineTuner:
    def __init__(self, examples: Examples, options: FinetuningOptions) -> None:
        texts = examples.rows["text"]
        source = chosen_source(options, texts, ENGLISH)
        usage = chosen_usage(options, source, LONGEST_TEXT)
        network, self._quantize = Network(source), options.quantize
        self._pieces = Pieces(network.tokenizer, usage)
        require_readable(self._pieces, texts, source)
        self._plan = Plan.of(options, self._pieces.lengths(texts), usage.max_tokens, network.width)
        self._pieces.cut_at(self._plan.max_tokens)
        self.chosen: dict[str, Any] = {
            "encoder": source.name,
            "encoded_share": options.encoded_share or _USUAL_SHARE,
            **msgspec.structs.asdict(usage),
            **self._plan._asdict(),
        }
        self.epochs: tuple[Epoch, ...] = ()
        self._chance = np.random.default_rng(examples.settings.seed)
        self._learnt = examples.rows["doc_key"].clear()
        with source.blamed():
            self._student = Student(network, usage, len(examples.labels), self._sample(examples))
        self._layers, head = self._student.parameters()
        self._optimizer = torch.optim.AdamW(
            [{"params": self._layers}, {"params": head}], fused=True
        )

    def teach(self, examples: Examples) -> tuple[Linear, SecondStage]:
        """The second time, it goes on from where it was."""
        is_new = ~examples.rows["doc_key"].is_in(self._learnt.implode()).to_numpy()
        if is_new.all():
            self._learn(examples)
        else:
            self._learn_more(examples, np.flatnonzero(is_new), np.flatnonzero(~is_new))
        self._learnt = examples.rows["doc_key"]
        release_freed_memory()
        files = self._student.network.stored_form(quantize=self._quantize)
        encoder = Encoder.of(files, self._pieces.usage)
        release_freed_memory()
        return Linear.fit(examples), SecondStage(encoder, self._student.head())

    def _learn(self, examples: Examples) -> None:
        held, clock = examples.held_out, time.perf_counter()
        validation = self._sample(held or examples)
        passes = [np.arange(len(examples))] * self._plan.epochs
        new = len(held) if held and examples.settings.refit else 0
        later = self._plan.later_epochs * (new + self._plan.repeated_rows(new))
        for number, learnt in enumerate(self._run(examples, passes, 1, later), 1):
            with torch.no_grad():
                results = map(self._student.loss, validation)
                validated = _means(validation, [(loss.item(), right) for loss, right in results])
            started, clock = clock, time.perf_counter()
            self.epochs += (Epoch(number, *learnt, *validated, clock - started),)

    def _learn_more(self, examples: Examples, new: Rows, old: Rows) -> None:
        """With some earlier rows, so that those are not crowded out. Where these have been read
        only once, they still have much to teach, and most where the linear model needs help.
        """
        count = self._plan.repeated_rows(len(new))
        if self._plan.epochs == 1:
            old = old[np.argsort(_linear_confidence(examples)[old], kind="stable")[:count]]
        passes = [
            np.append(new, self._chance.permutation(old)[:count])
            for _ in range(self._plan.later_epochs)
        ]
        for _ in self._run(examples, passes, 0.5, None):
            pass

    def _run(
        self, examples: Examples, passes: list[Rows], strength: float, later_rows: int | None
    ) -> Iterator[tuple[float, float]]:
        """Yields each pass's loss and accuracy. With `later_rows`, it first says how long these
        passes and so many more rows will take.
        """
        ids = self._pieces.ids(examples.rows["text"])
        total, seen, started = sum(map(len, passes)), 0, time.perf_counter()
        with progress("Fine-tuning", total) as advance:
            for rows in passes:
                batches, results = self._batches(examples, ids, rows), []
                for batch in batches:
                    middle = (seen + len(batch.ids) / 2) / total
                    results.append(
                        self._step(
                            batch, strength * min(middle / _WARM_UP, (1 - middle) / (1 - _WARM_UP))
                        )
                    )
                    seen += len(batch.ids)
                    if len(results) % 60 == 1:  # Batches of many shapes leave many gaps.
                        release_freed_memory()
                    advance(len(batch.ids))
                    if later_rows is not None and len(results) == min(_STEPS_TIMED, len(batches)):
                        pace = (time.perf_counter() - started) / _tokens(batches[: len(results)])
                        tokens = _tokens(batches) / len(rows) * (total + later_rows)
                        self._announce(len(rows), pace * tokens)
                        later_rows = None
                yield _means(batches, results)

    def _step(self, batch: Batch, strength: float) -> tuple[float, int]:
        rates = (self._plan.learning_rate, _HEAD_RATE)
        for group, rate in zip(self._optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * strength
        if self._plan.epochs > 1:  # A text that is read once cannot be learnt by heart.
            batch = batch._replace(ids=list(map(self._thinned, batch.ids)))
        loss, right = self._student.loss(batch)
        if not loss.isfinite():
            raise UserError(
                "The fine-tuning has diverged, and nothing was stored.\nTry a learning rate below "
                f"{rates[0]:g}, with {setting('learning_rate', 'RATE')}."
            )
        torch.autograd.backward(loss / self._plan.batch_size)
        torch.nn.utils.clip_grad_norm_(self._layers, 1, foreach=True)
        self._optimizer.step()
        self._optimizer.zero_grad()
        # Kept tensors, however small, would pin the memory of each step's large ones.
        return loss.item(), right

    def _thinned(self, ids: list[int]) -> list[int]:
        is_kept = self._chance.random(len(ids)) > _DROPPED
        is_kept[[0, -1]] = True  # They mark the ends.
        return list(np.array(ids)[is_kept])

    def _sample(self, examples: Examples) -> list[Batch]:
        sample = examples.sample(_SAMPLE_ROWS)
        return self._batches(sample, self._pieces.ids(sample.rows["text"]), np.arange(len(sample)))

    def _batches(self, examples: Examples, ids: list[list[int]], rows: Rows) -> list[Batch]:
        weights = examples.weights
        weights = np.ones(len(examples)) if weights is None else weights
        return [
            Batch([ids[row] for row in batch], examples.targets[batch], weights[batch])
            for batch in self._plan.batches(rows, np.array(list(map(len, ids))), self._chance)
        ]

    def _announce(self, texts: int, seconds: float) -> None:
        log.warning(
            "Fine-tuning on %s for %s will take about %s on the %s.",
            counted(texts, "text"),
            counted(self._plan.epochs, "epoch"),
            counted(max(round(seconds / 60), 1), "minute"),
            "CPU" if self._student.device.type == "cpu" else "GPU",
        )


def _linear_confidence(examples: Examples) -> Floats:
    """In each row, by a model that has not learnt it. A row that cannot be held out gets 0."""
    halves, confidence = examples.folds(2), np.zeros(len(examples), np.float32)
    for half in set(halves) - {NO_FOLD}:
        linear = Linear.fit(examples.where(halves != half))
        scores = examples.where(halves == half).features(linear.scores)
        confidence[halves == half] = np.hstack([examples.decision.choose(s)[1] for s in scores])
    return confidence


def _tokens(batches: list[Batch]) -> int:
    return sum(len(ids) for batch in batches for ids in batch.ids)


def _means(batches: list[Batch], results: list[tuple[float, int]]) -> tuple[float, float]:
    """The loss and the accuracy, by the text."""
    texts = sum(len(batch.ids) for batch in batches)
    losses, right = zip(*results, strict=True)
    return sum(losses) / texts, sum(right) / texts
