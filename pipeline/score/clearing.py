"""A person's answer to an alarm: that night is normal, or it was an incident and is over."""

from pipeline.registry.cards import present_card
from pipeline.score.alarms import open_alarms
from pipeline.score.nights import KnownNights, judge_accuracy, record_verdicts
from pipeline.tasks import production_model
from warehouse.errors import UserError
from warehouse.runs import Run
from warehouse.statements import statement
from warehouse.store import Store
from warehouse.wording import command


def accept(store: Store, task: str | None, night: str) -> None:
    """Nights like it are normal from now on, and so are those of them that raised an alarm."""
    with store.run("drift", task) as run:
        task, named = _named_nights(run, task, night)
        alarming = {alarm.night_id for alarm in open_alarms(run.store, task)}
        # Of the days of one run, it is the odd ones that a person means.
        accepted = [night_id for night_id in named if night_id in alarming] or named
        for night_id in accepted:
            run.add("accepted_nights", night_id=night_id)
        _clear(run, accepted)
        _judge_again(run, task, alarming - set(accepted))


def dismiss(store: Store, task: str | None, night: str) -> None:
    """Clears the alarms up to that night. Another like it raises one again."""
    with store.run("drift", task) as run:
        task, _ = _named_nights(run, task, night)
        alarms = open_alarms(run.store, task)
        if night.isdigit():
            _clear(run, [each.night_id for each in alarms if each.run_id <= int(night)])
        else:
            _clear(run, [each.night_id for each in alarms if str(each.day or "") <= night])


def _named_nights(run: Run, task: str | None, night: str) -> tuple[str, list[int]]:
    found = run.store.frame(statement("drift/named_nights"), task=task, night=night)
    if found.is_empty():
        raise UserError(
            f"{night} is neither the run nor the day of a night that {command('drift')} lists."
        )
    if found["task"].n_unique() > 1:
        raise UserError(f"Several tasks have a night on {night}. Name the one that you mean.")
    return found["task"][0], found["night_id"].to_list()


def _clear(run: Run, nights: list[int]) -> None:
    run.append("measurements", run.store.frame(statement("drift/cleared"), nights=nights))


def _judge_again(run: Run, task: str, nights: set[int]) -> None:
    if not nights:
        return
    model_id = production_model(run.store, task)
    assert model_id
    known = KnownNights(run, task, model_id, present_card(run.store, model_id).holdout, [])
    rows = run.store.rows(statement("drift/unusual_nights"), nights=sorted(nights))
    verdicts = {
        row["night_id"]: known.judge(known.profile_of(row["profile"], row["run_id"]))
        for row in rows
    }
    record_verdicts(run, {k: v for k, v in verdicts.items() if v.anchor_id is not None})
    judge_accuracy(run, task)
