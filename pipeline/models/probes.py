"""Made-up texts whose answers a model must keep giving, whatever is upgraded around it."""

import numpy as np
import polars as pl

from pipeline.features.bag import Floats
from pipeline.features.texts import Texts
from pipeline.models.model import Model, Probe
from pipeline.versions import loaded_versions
from warehouse.errors import UserError
from warehouse.wording import option

FIXED_TEXTS = (
    "I can't find my card, and it's NOT the first time: 3 e-mails since 2020-01-05!",
    "<p>Ｗhy was I charged twice&nbsp;for the flights?</p>",
    "请问明天下午３点的会议还开吗？我们不想去北京大学。",
    "배우들의 연기는 좋았지만 결말이 전혀 재미있지 않았다.",
)
_TOLERANCE = 0.002


def with_probes(model: Model) -> Model:
    """Beside the fixed texts come some strung from the model's own terms, to reach its weights."""
    terms = model.terms["term"]
    texts = list(FIXED_TEXTS)
    if len(terms):
        picks = np.unique(np.geomspace(1, len(terms), 60).astype(int) - 1)
        texts += [" ".join(terms.gather(picks[start::4])) for start in range(4)]
    probes = tuple(
        Probe(text, tuple(round(float(chance), 5) for chance in row))
        for text, row in zip(texts, _probabilities(model, texts), strict=True)
    )
    checksum = encoder.checksum if (encoder := model.classifier.encoder) else None
    return model.with_card(probes=probes, versions=loaded_versions(), encoder_checksum=checksum)


def check_probes(model: Model, name: str) -> None:
    probes = model.card.probes
    found = _probabilities(model, [probe.text for probe in probes])
    expected, allowed = [probe.probabilities for probe in probes], _TOLERANCE + model.tolerance
    if not np.allclose(found, expected, rtol=0, atol=allowed):
        then, now = model.card.versions, loaded_versions()
        changes = [
            f"{key} {then[key]} to {now[key]}"
            for key in then
            if now.get(key, then[key]) != then[key]
        ]
        raise UserError(
            f"{name} no longer gives the answers that it gave to its probe texts, so it is not "
            f"used. Changed since it was trained: {', '.join(changes) or 'no library version'}.\n"
            f"Install the earlier versions, or train again with {option('promote', True)}."
        )


def _probabilities(model: Model, texts: list[str]) -> Floats:
    batch = Texts(pl.Series(texts, dtype=pl.String), model.card.settings)
    return model.decision.output_chances(model.scores(batch))
