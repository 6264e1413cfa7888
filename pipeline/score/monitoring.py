"""Compares a night's answers with those of the nights before."""

from collections import Counter
from dataclasses import asdict, dataclass
from math import pi, sqrt

import msgspec
import polars as pl

from pipeline.models.profile import Profile
from warehouse.errors import UserError
from warehouse.runs import Run
from warehouse.statements import statement
from warehouse.store import Store
from warehouse.wording import command

BASELINE_NIGHTS = 14
# Fewer documents than this make a noisier baseline than the hold-out.
_LEAST_BASELINE = 200
_STANDARD_ERRORS = 3.3
# How far each measure must move to matter.
LARGE = {"label_mix": 0.2, "confidence": 0.12, "unknown_terms": 0.1, "no_evidence": 0.05}


@dataclass(frozen=True)
class Measure:
    measure: str
    value: float
    baseline: float | None
    alarm: bool = False


def record_night(
    run: Run, task: str, model_id: int, holdout: Profile, tonight: Profile
) -> list[Measure]:
    """Returns the measures that raise an alarm."""
    stored = run.store.column(
        statement("scoring/accepted_nights"), model_id=model_id, most=BASELINE_NIGHTS
    )
    nights = [msgspec.json.decode(profile, type=Profile) for profile in stored]
    recent = sum(nights, Profile())
    volume = Measure(
        "volume", tonight.documents, recent.documents / len(nights) if nights else None
    )
    measures = [
        volume,
        *compare(tonight, recent if recent.documents >= _LEAST_BASELINE else holdout),
    ]
    run.add("nights", task=task, model_id=model_id, profile=msgspec.json.encode(tonight).decode())
    figures = {"value": pl.Float64, "baseline": pl.Float64}
    run.append("measurements", pl.DataFrame(map(asdict, measures), schema_overrides=figures))
    return [measure for measure in measures if measure.alarm] + _accuracy_alarm(run, task)


def _accuracy_alarm(run: Run, task: str) -> list[Measure]:
    if not run.store.value(statement("scoring/has_labels"), run_id=run.run_id, task=task):
        return []
    return [
        Measure(**row)
        for row in run.store.rows(statement("scoring/accuracy_alarm"), run_id=run.run_id)
    ]


def compare(tonight: Profile, usual: Profile) -> list[Measure]:
    """An alarm needs a shift that is both large and beyond noise."""
    noise = sqrt(1 / tonight.documents + 1 / usual.documents) if usual.documents else 0
    measures = []
    for name, (value, variance) in _means(tonight).items():
        if not usual.documents:
            measures.append(Measure(name, value, None))
            continue
        baseline, usual_variance = _means(usual)[name]
        worse = baseline - value if name == "confidence" else value - baseline
        spread = sqrt(max(variance, usual_variance, 0.02))
        alarm = worse > max(LARGE[name], _STANDARD_ERRORS * spread * noise)
        measures.append(Measure(name, value, baseline, alarm))
    return [_label_mix(tonight, usual), *measures]


def accept_night(store: Store, task: str | None, night: int) -> None:
    """Declare a night normal. The baseline starts again from it."""
    with store.run("drift", task) as run:
        owner = run.store.value("select task from record.nights where run_id = $run", run=night)
        if owner is None or task not in {None, owner}:
            raise UserError(f"Run {night} is not one of the nights that {command('drift')} lists.")
        run.add("accepted_nights", night_run_id=night)


def _means(profile: Profile) -> dict[str, tuple[float, float]]:
    """Each measure's mean, and a bound on its variance from text to text."""
    confidence = profile.confidence / profile.documents
    unknown = 1 - profile.known_ngrams / profile.ngrams if profile.ngrams else 0
    no_evidence = profile.no_evidence / profile.documents
    return {
        "confidence": (confidence, profile.confidence_squared / profile.documents - confidence**2),
        "unknown_terms": (unknown, unknown * (1 - unknown)),
        "no_evidence": (no_evidence, no_evidence * (1 - no_evidence)),
    }


def _label_mix(tonight: Profile, usual: Profile) -> Measure:
    """The total variation distance. Its baseline is what chance alone would give."""
    counts, usual_counts = Counter(tonight.labels), Counter(usual.labels)
    if not counts or not usual_counts:
        return Measure("label_mix", 0, None)
    size, usual_size = counts.total(), usual_counts.total()
    noise = sqrt(1 / size + 1 / usual_size)
    distance = by_chance = 0.0
    for label in sorted(counts | usual_counts):
        distance += abs(counts[label] / size - usual_counts[label] / usual_size) / 2
        share = (counts[label] + usual_counts[label]) / (size + usual_size)
        by_chance += min(noise * sqrt(share * (1 - share) / (2 * pi)), share)
    # One answer moves the distance by 1 / size at most, so its deviation is at most noise / 2.
    alarm = distance - by_chance > max(LARGE["label_mix"], _STANDARD_ERRORS * noise / 2)
    return Measure("label_mix", distance, by_chance, alarm)
