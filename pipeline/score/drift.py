"""The rules by which a night raises an alarm. They need no warehouse.

A night is normal if it is near an *anchor*, which is the hold-out or a night that a person has
accepted, and nearer still to the recent nights that were normal by that anchor. The recent nights
show a small step, and the anchor a slow slide that they would follow.
"""

from dataclasses import dataclass
from math import asin, pi, sqrt
from typing import NamedTuple

from pipeline.models.profile import Profile

RECENT_NIGHTS = 14
HOLDOUT = 0
# Recent nights with fewer documents than this are too noisy to go by.
_LEAST_RECENT = 200
_STANDARD_ERRORS = 3.3
# Among many classes, one is bound to be some way off.
_STANDARD_ERRORS_A_CLASS = 5

# How far each measure must move to matter.
_FROM_ANCHOR = {
    "label_mix": 0.2,
    "class_share": 0.04,
    "confidence": 0.05,
    "unknown_terms": 0.1,
    "no_evidence": 0.05,
}
_FROM_RECENT = _FROM_ANCHOR | {"class_share": 0.025, "confidence": 0.04}
_LOST_ACCURACY = 0.1


@dataclass(frozen=True)
class Measure:
    measure: str
    value: float | None
    baseline: float | None
    # The shift, as a multiple of the most that would pass.
    excess: float = 0
    # The class that it is about, if any.
    label: str | None = None

    @property
    def alarm(self) -> bool:
        return self.excess > 1


class Anchor(NamedTuple):
    anchor_id: int
    profile: Profile
    recent: list[Profile]


class Verdict(NamedTuple):
    measures: list[Measure]
    # The anchor by which the night is normal, if there is one.
    anchor_id: int | None
    distance: float = 0


def judge(tonight: Profile, anchors: list[Anchor]) -> Verdict:
    """Of the anchors that the night passes, or else of all, by the one that it is most like."""
    judged = [_by_anchor(tonight, anchor) for anchor in anchors]
    return min(judged, key=lambda verdict: (verdict.anchor_id is None, verdict.distance))


def _by_anchor(tonight: Profile, anchor: Anchor) -> Verdict:
    recent = sum(anchor.recent, Profile())
    usual_volume = recent.documents / len(anchor.recent) if anchor.recent else None
    # A small night that was accepted is noisy, and must not excuse whatever a large one does.
    least_size = 0 if anchor.anchor_id == HOLDOUT else tonight.documents / 4
    measures = _compare(tonight, anchor.profile, _FROM_ANCHOR, least_size)
    distance = sum(max(each.excess, 0) for each in measures)
    if recent.documents >= _LEAST_RECENT:
        pairs = zip(measures, _compare(tonight, recent, _FROM_RECENT), strict=True)
        measures = [far if far.alarm else near for far, near in pairs]
    anchor_id = None if any(each.alarm for each in measures) else anchor.anchor_id
    volume = Measure("volume", tonight.documents, usual_volume)
    return Verdict([volume, *measures], anchor_id, distance)


def accuracy(value: float | None, baseline: float | None, documents: int) -> Measure:
    if value is None or baseline is None:
        return Measure("accuracy", value, baseline)
    noise = 4 * sqrt((baseline * (1 - baseline) + 0.05) / documents)
    return Measure("accuracy", value, baseline, (baseline - value) / max(_LOST_ACCURACY, noise))


def _compare(
    tonight: Profile, usual: Profile, large: dict[str, float], least_size: float = 0
) -> list[Measure]:
    """An alarm needs a shift that is both large and beyond noise."""
    if not usual.labels or not tonight.labels:
        measures = [Measure("label_mix", 0, None), Measure("class_share", 0, None)]
    else:
        noise = sqrt(
            1 / sum(tonight.labels.values()) + 1 / max(sum(usual.labels.values()), least_size)
        )
        shares = _shares(tonight), _shares(usual)
        measures = [
            _label_mix(*shares, noise, large["label_mix"]),
            _class_share(*shares, noise, large["class_share"]),
        ]
    for name, (value, variance) in _means(tonight).items():
        if not usual.documents:
            measures.append(Measure(name, value, None))
            continue
        baseline, usual_variance = _means(usual)[name]
        worse = baseline - value if name == "confidence" else value - baseline
        noise = sqrt(1 / tonight.documents + 1 / max(usual.documents, least_size))
        allowed = max(
            large[name], _STANDARD_ERRORS * noise * sqrt(max(variance, usual_variance, 0.02))
        )
        measures.append(Measure(name, value, baseline, worse / allowed))
    return measures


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


def _shares(profile: Profile) -> dict[str, float]:
    total = sum(profile.labels.values())
    return {label: count / total for label, count in profile.labels.items()}


def _label_mix(
    shares: dict[str, float], usual: dict[str, float], noise: float, large: float
) -> Measure:
    """The total variation distance. Its baseline is what chance alone would give."""
    distance = by_chance = 0.0
    for label in sorted(shares | usual):
        share, usual_share = shares.get(label, 0), usual.get(label, 0)
        distance += abs(share - usual_share) / 2
        mean = (share + usual_share) / 2
        by_chance += min(noise * sqrt(mean * (1 - mean) / (2 * pi)), mean)
    # One answer moves the distance by 1 / size at most, so its deviation is at most noise / 2.
    allowed = max(large, _STANDARD_ERRORS * noise / 2)
    return Measure("label_mix", distance, by_chance, (distance - by_chance) / allowed)


def _class_share(
    shares: dict[str, float], usual: dict[str, float], noise: float, large: float
) -> Measure:
    """The class that has risen most. Texts of an unseen class crowd into one or two known ones."""

    def risen(label: str) -> Measure:
        share, baseline = shares[label], usual.get(label, 0)
        # On this scale, a small share is as noisy as a large one.
        errors = 2 * (asin(sqrt(share)) - asin(sqrt(baseline))) / noise
        excess = min((share - baseline) / max(large, baseline), errors / _STANDARD_ERRORS_A_CLASS)
        return Measure("class_share", share, baseline, excess, label)

    return max(map(risen, sorted(shares)), key=lambda measure: measure.excess)
