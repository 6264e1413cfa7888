"""What a user asks of training: a recipe, then single settings, checked before any work is done."""

import json
import os
import tomllib
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from pipeline.extras import require
from pipeline.models.kinds import KINDS, kind_named
from pipeline.settings import Settings
from pipeline.text import word_lists
from pipeline.text.cleaning import clean
from pipeline.text.tokens import TOKENIZERS
from warehouse.database import plain
from warehouse.errors import UserError

Values = dict[str, Any]

RECIPES = {
    path.stem: path for path in sorted((Path(__file__).parents[1] / "recipes").glob("*.toml"))
}
_SHARED = [name for name in Settings.__struct_fields__ if name != "options"]
# Two ways of saying one thing, so either takes the place of the other.
_RIVALS = {"precision", "threshold"}
_WORD_LISTS = {"stop_words": word_lists.stop_words, "user_dictionary": word_lists.user_words}


@dataclass(frozen=True)
class Recipe:
    """Only the settings that someone chose. The rest are left to the kind and to the data."""

    values: Values = field(default_factory=dict)
    grid: dict[str, list[Any]] = field(default_factory=dict)
    search: bool = False
    # The names of the values that were taken over from an earlier model.
    kept: tuple[str, ...] = ()

    @property
    def kind(self) -> str:
        return str(self.values.get("model", "linear"))

    def with_values(self, values: Values) -> "Recipe":
        return replace(self, values=self.values | values)

    def with_kind(self, kind: str) -> "Recipe":
        """Another kind takes over the shared settings, and the old kind's that it has too."""
        dropped = set(option_names(self.kind)) - set(option_names(kind))
        values = {key: value for key, value in self.values.items() if key not in dropped}
        grid = {key: value for key, value in self.grid.items() if key not in dropped}
        return Recipe(values | {"model": kind}, grid, self.search)

    def choices(self, settings: Settings) -> Values:
        """Its values as a model has resolved them, so that they rest on no file or revision that
        may change. Those that only ask for the default are left out.
        """
        resolved = as_values(settings)
        return {k: resolved[k] for k, v in self.values.items() if v not in (None, "auto", "linear")}

    def typed(self) -> Settings:
        """Its values over the kind's defaults. No file is read, and no extra is needed."""
        kind, own = kind_named(self.kind), option_names(self.kind)
        values = {**kind.defaults, **self.values}
        _refuse_unknown(values, self.kind)
        try:
            options = msgspec.convert({k: v for k, v in values.items() if k in own}, kind.Options)
            shared = {key: value for key, value in values.items() if key not in own}
            return msgspec.convert(shared | {"options": msgspec.to_builtins(options)}, Settings)
        except msgspec.ValidationError as error:
            raise UserError(_bad_value(str(error), values, kind.Options)) from None

    def settings(self) -> Settings:
        settings, kind = self.typed(), kind_named(self.kind)
        _refuse_contradictions(settings)
        for needed in filter(None, (kind.needs_to_learn, kind.needs)):
            require(*needed)
        lists = {name: read(getattr(settings, name)) for name, read in _WORD_LISTS.items()}
        # The texts are cleaned before they are cut into words, so "iPhone" must be too.
        words = clean(pl.Series(lists["user_dictionary"], dtype=pl.String), settings)
        lists["user_dictionary"] = tuple(filter(None, words))
        return msgspec.structs.replace(settings, **lists)


def as_values(settings: Settings) -> Values:
    values = json.loads(msgspec.json.encode(settings))
    return dict(values.pop("options") | values)


def combinations(grid: dict[str, list[Any]]) -> list[Values]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def recipe_text(name: str) -> str:
    path = RECIPES.get(name, Path(name))
    if not path.is_file():
        raise UserError(f'"{name}" is neither a file nor one of the recipes: {", ".join(RECIPES)}.')
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{name} is not UTF-8, as TOML must be. Save it as UTF-8.") from None


def recipe_summaries() -> dict[str, str]:
    return {name: recipe_text(name).splitlines()[0].removeprefix("# ") for name in RECIPES}


def build_recipe(
    name: str | os.PathLike[str] | None,
    kind: str | None,
    values: Values,
    earlier: Values | None = None,
) -> Recipe:
    """Later wins: the recipe or else the earlier choices, the kind, and the single settings."""
    if values.keys() & _RIVALS:
        earlier = {key: value for key, value in (earlier or {}).items() if key not in _RIVALS}
    recipe = _read(os.fspath(name)) if name else Recipe(earlier or {})
    given = {
        key: os.fspath(v) if isinstance(v, os.PathLike) else plain(v) for key, v in values.items()
    }
    recipe = recipe.with_kind(str(given.get("model", kind or recipe.kind))).with_values(given)
    named = {*given, "model"} if kind else set(given)
    recipe = replace(
        recipe,
        grid={key: tried for key, tried in recipe.grid.items() if key not in given},
        kept=tuple(key for key in earlier or {} if key in recipe.values and key not in named),
    )
    for varied in combinations(recipe.grid):
        recipe.with_values(varied).settings()
    return recipe


def _read(name: str) -> Recipe:
    try:
        values = tomllib.loads(recipe_text(name))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{name} is not valid TOML: {error}") from None
    grid, search = values.pop("grid", {}), values.pop("search", False)
    if not isinstance(grid, dict) or not all(isinstance(v, list) and v for v in grid.values()):
        raise UserError(f"In {name}, each key of [grid] needs a list of values to try.")
    if fixed := {"model", "folds", "seed"} & set(grid):
        raise UserError(
            f"In {name}, [grid] cannot vary {min(fixed)}: trials share one kind and folds."
        )
    for key in _WORD_LISTS:  # A recipe names its files from where it stands.
        if isinstance(given := values.get(key), str) and (Path(name).parent / given).is_file():
            values[key] = str(Path(name).parent / given)
    recipe = Recipe(values, grid, search is True)
    _refuse_unknown(values | grid, recipe.kind)
    return recipe


def option_names(kind: str) -> tuple[str, ...]:
    return kind_named(kind).Options.__struct_fields__


def _refuse_unknown(values: Values, kind: str) -> None:
    valid = [*_SHARED, *option_names(kind)]
    for key in values.keys() - valid:
        owners = [other for other in KINDS if key in option_names(other)]
        close = get_close_matches(key, valid, 1)
        hint = f' Did you mean "{close[0]}"?' if close else ""
        if owners:
            hint = f" It belongs to: {', '.join(owners)}."
        raise UserError(
            f'A {kind} model has no setting "{key}".{hint}\nIts settings are: {", ".join(valid)}.'
        )


def _bad_value(message: str, values: Values, options: type[msgspec.Struct]) -> str:
    fault, _, place = message.partition(" - at `$.")
    key = place.rstrip("`").partition("[")[0]
    types = {
        f.name: f.type for struct in (Settings, options) for f in msgspec.structs.fields(struct)
    }
    choices = getattr(msgspec.inspect.type_info(types[key]), "values", None)
    valid = f"It takes one of: {', '.join(choices)}." if choices else f"{fault}."
    given = json.dumps(values[key], ensure_ascii=False, default=str)
    return f"The setting {key} cannot be {given}. {valid}"


def _refuse_contradictions(settings: Settings) -> None:
    if settings.tokenizer not in (names := ["auto", *TOKENIZERS]):
        raise UserError(
            f'There is no tokenizer "{settings.tokenizer}". There are: {", ".join(names)}.'
        )
    if settings.precision and settings.threshold is not None:
        raise UserError("Give the setting precision or threshold, not both.")
    if settings.tokenizer == "korean":
        require("mecab_ko", "korean")
    if (settings.shortest_ngram or 1) > (settings.ngrams or 2):
        raise UserError("The setting shortest_ngram cannot be more than ngrams.")
    if settings.user_dictionary and settings.tokenizer not in {"rjieba", "jieba"}:
        raise UserError("A user_dictionary needs tokenizer=rjieba or tokenizer=jieba.")
    if settings.tokenizer == "characters" and (settings.stem or settings.subwords):
        raise UserError("The settings stem and subwords need words, so not tokenizer=characters.")
