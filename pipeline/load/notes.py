"""What a person should know about a file that has just been loaded."""

from collections import defaultdict

from pipeline.labels.present_names import Names
from pipeline.load.identity import Identity
from pipeline.load.options import LoadOptions
from pipeline.load.staging import Staged
from pipeline.load.storing import LateLabels
from pipeline.read.columns import Expectation
from warehouse.wording import command, option


def notes_on(
    staged: Staged,
    options: LoadOptions,
    expected: Expectation,
    identity: Identity,
    late: LateLabels,
    names: Names,
) -> list[str]:
    notes = staged.table.notes + [
        f"These labels differ only in letter case, and count as different: {', '.join(labels)}."
        for labels in _alike_but_for_case(set(map(names.of, staged.labels | expected.labels)))
        if staged.labels.intersection(labels)
    ]
    if old := sorted(name for name in staged.labels - names.retired if names.of(name) != name):
        pairs = ", ".join(f"{name} as {names.of(name)}" for name in old)
        notes.append(f"Old names are taken for the present ones: {pairs}.")
    if retired := sorted(staged.labels & names.retired):
        notes.append(f"Labels of retired classes do not count: {', '.join(retired)}.")
    if late.filled and staged.split == "new":
        notes.append(
            f"Known documents that got their label: {late.filled:,}. It measures their answers; "
            f"to learn from it too, give the file to {command('load')}."
        )
    if len(identity.replaced):
        notes.append(
            f"It takes the place of {identity.replaced_files[-1]}. "
            f"Documents that it supersedes: {len(identity.replaced):,}."
        )
    elif options.replace and not identity.is_repeat:
        notes.append(f"{option('replace', True)} found no earlier file for it to replace.")
    counted = {
        "Empty texts, which are kept and not trained on": staged.empty_texts,
        f'Rows with no date that could be read in "{staged.columns.time}"': staged.undated,
        "Known ids with a new text": len(identity.edited),
        f"Known documents with another label, which only {command('label')} changes": late.others,
        f"Known documents that are now labelled and in the split {staged.split}": late.moved,
    }
    return notes + [f"{what}: {count:,}." for what, count in counted.items() if count]


def _alike_but_for_case(labels: set[str]) -> list[list[str]]:
    groups = defaultdict(list)
    for label in sorted(labels):
        groups[label.casefold()].append(label)
    return [group for group in groups.values() if len(group) > 1]
