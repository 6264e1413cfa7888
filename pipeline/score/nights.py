"""Records nights and their verdicts: when they are scored, and again when labels arrive."""

from datetime import date

import msgspec
import polars as pl

from pipeline.labels.present_names import ClassHistory
from pipeline.models.profile import Profile
from pipeline.score import drift
from pipeline.score.alarms import Alarm, open_alarms
from pipeline.score.drift import HOLDOUT, RECENT_NIGHTS, Anchor, Verdict
from pipeline.tasks import label_separator
from warehouse.runs import Run
from warehouse.statements import statement

_MOST_ANCHORS = 50
_MEASUREMENTS = {
    "night_id": pl.Int32,
    "anchor_id": pl.Int32,
    "measure": pl.String,
    "label": pl.String,
    "value": pl.Float64,
    "baseline": pl.Float64,
    "alarm": pl.Boolean,
}


class KnownNights:
    """What a model's next nights are compared with."""

    def __init__(
        self, run: Run, task: str, model_id: int, holdout: Profile, days: list[date]
    ) -> None:
        self._history = ClassHistory.read(run.store, task)
        self._separator = label_separator(run.store, task)
        rows = run.store.rows(
            statement("drift/known_nights"),
            task=task,
            model_id=model_id,
            days=pl.DataFrame({"day": days}, {"day": pl.Date}),
            most_anchors=_MOST_ANCHORS,
            most_recent=RECENT_NIGHTS,
        )
        self.anchors = {HOLDOUT: Anchor(HOLDOUT, holdout, [])}
        # What earlier runs scored of those days.
        self.begun: dict[date | None, Profile] = {}
        for row in rows:
            profile = self.profile_of(row["profile"], row["run_id"])
            if row["is_anchor"]:
                self.anchors[row["night_id"]] = Anchor(row["night_id"], profile, [])
            if row["is_continued"]:
                self.begun[row["day"]] = profile
            else:
                self._follow(row["anchor_id"], profile)

    def profile_of(self, spelt: str, run_id: int) -> Profile:
        profile = msgspec.json.decode(spelt, type=Profile)
        return self._history.names(run_id).in_profile(profile, self._separator)

    def judge(self, profile: Profile) -> Verdict:
        verdict = drift.judge(profile, list(self.anchors.values()))
        self._follow(verdict.anchor_id, profile)
        return verdict

    def _follow(self, anchor_id: int | None, profile: Profile) -> None:
        if anchor_id in self.anchors:
            recent = self.anchors[anchor_id].recent
            recent[:] = [*recent, profile][-RECENT_NIGHTS:]


def record_nights(
    run: Run, task: str, model_id: int, holdout: Profile, days: dict[date | None, Profile]
) -> None:
    known = KnownNights(run, task, model_id, holdout, [day for day in days if day])
    first_id = run.store.value("select coalesce(max(night_id), 0) + 1 from record.nights")
    nights, verdicts = [], {}
    for night_id, day in enumerate(sorted(days, key=lambda day: day or date.max), first_id):
        profile = known.begun.get(day, Profile()) + days[day]
        nights.append((night_id, day, msgspec.json.encode(profile).decode()))
        verdicts[night_id] = known.judge(profile)
    schema = {"night_id": pl.Int32, "day": pl.Date, "profile": pl.String}
    run.append("nights", pl.DataFrame(nights, schema, orient="row"), task=task, model_id=model_id)
    record_verdicts(run, verdicts)


def judge_accuracy(run: Run, task: str) -> list[Alarm]:
    """For a run that has changed labels. Returns the alarms that this raises."""
    if not run.store.value("from record.nights where task = $task limit 1", task=task):
        return []
    nights = run.store.frame(statement("drift/accuracies"), task=task)
    # An accuracy that a person has accepted is normal for all of that model's nights.
    accepted = pl.col("last_baseline").filter("is_accepted").min().over("model_id")
    nights = nights.with_columns(baseline=pl.min_horizontal("usual", "last_baseline", accepted))
    verdicts, raised = {}, set()
    for night in nights.to_dicts():
        measure = drift.accuracy(night["value"], night["baseline"], night["documents"])
        if (measure.value, measure.alarm) != (night["last_value"], night["last_alarm"]):
            verdicts[night["night_id"]] = Verdict([measure], None)
        if measure.alarm and not night["last_alarm"]:
            raised.add(night["night_id"])
    record_verdicts(run, verdicts)
    alarms = open_alarms(run.store, task) if raised else []
    return [each for each in alarms if each.night_id in raised and each.measure == "accuracy"]


def record_verdicts(run: Run, verdicts: dict[int, Verdict]) -> None:
    rows = [
        (night_id, anchor_id, each.measure, each.label, each.value, each.baseline, each.alarm)
        for night_id, (measures, anchor_id, _) in verdicts.items()
        for each in measures
    ]
    run.append("measurements", pl.DataFrame(rows, _MEASUREMENTS, orient="row"))
