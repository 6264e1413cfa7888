"""The alarms that are open: a production model has raised them, and nobody has cleared them."""

from dataclasses import dataclass
from datetime import date

from pipeline.summary import Summary
from warehouse.database import Database
from warehouse.statements import statement
from warehouse.wording import command, counted, option


@dataclass(frozen=True)
class Alarm(Summary):
    task: str
    night_id: int
    # The run that scored the night, and the documents' own day if they have one.
    run_id: int
    day: date | None
    measure: str
    label: str | None
    value: float
    baseline: float
    # The run that raised it. For accuracy, that may be a later one, which brought the labels.
    judged_by: int
    alarm: bool = True

    @property
    def sentence(self) -> str:
        measure = f"{self.measure} of {self.label}" if self.label else self.measure
        when = f"on {self.day}" if self.day else f"in run {self.run_id}"
        return (
            f"Drift in {self.task}: {measure} is {self.value:.3f}, "
            f"against {self.baseline:.3f}, {when}."
        )


def open_alarms(database: Database, task: str | None) -> list[Alarm]:
    return [Alarm(**row) for row in database.rows(statement("drift/open_alarms"), task=task)]


def what_to_do(alarms: list[Alarm]) -> str:
    nights, last = {alarm.night_id for alarm in alarms}, alarms[-1]
    night = last.day.isoformat() if last.day else last.run_id
    advice = (
        f"{last.task}: an alarm is open for {counted(len(nights), 'night')}. Promote a new model, "
        f"or give {command('drift', last.task)} {option('accept', night)} if nights like the last "
        f"of them are normal, or {option('dismiss', night)} if it is over."
    )
    if any(alarm.measure == "accuracy" for alarm in alarms):
        advice += (
            " An accepted accuracy becomes the baseline, so look at the view `errors` first: wrong "
            f"labels can be taken back, with {option('undo')} of {command('label', last.task)}."
        )
    return advice
