"""The caller's arguments, in the words that the engine reads."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from quantfuzz import _engine

Recipe: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
Only: TypeAlias = Mapping[str, Any] | str | None
Attrs: TypeAlias = dict[str, str | int | float | bool | list[int] | None]

LAYOUT_KEYS = ("layout", "scale_layout", "offset_layout")


class _DefaultRecipe(str):
    """Stands for a named format's own recipe, and otherwise for the one that it spells."""


DEFAULT_RECIPE = _DefaultRecipe("ascend")


@dataclass(frozen=True)
class Operator:
    name: str
    inputs: dict[str, bool]  # Whether each is optional.
    defaults: Attrs
    version: int  # Of the contract.
    filter: str  # With a named format's clauses.
    recipe: str
    adds_offset: bool  # Whether the recipe dequantizes as the Ascend kernels do.

    @staticmethod
    def named(name: str, only: str = "", recipe: Recipe = DEFAULT_RECIPE, at_least: int = 1) -> "Operator":
        """As in release 1, unless the name, the filter, the recipe or `at_least` asks for something newer."""
        text = None if recipe is DEFAULT_RECIPE else _recipe_text(recipe)
        return Operator(*_engine.describe_operator(name, only, text, at_least))

    @property
    def clauses(self) -> dict[str, str]:
        return {key: values for key, _, values in (each.partition("=") for each in self.filter.split())}


def word(value: Any) -> str:
    if value is None or isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, type | np.dtype):
        return str(np.dtype(value).name)
    return "x".join(map(str, value)) if isinstance(value, list | tuple) or np.ndim(value) == 1 else str(value)


def _recipe_text(recipe: Recipe | None) -> str:
    if recipe is None:
        raise ValueError(
            "recipe is None, which identify gives when no recipe fits the kernel. "
            "Print its result to see where "
            "the kernel departs from the nearest one, or pass its `nearest` as the recipe"
        )
    return json.dumps(dict(recipe), default=float) if isinstance(recipe, Mapping) else os.fspath(recipe)


def filter_text(only: Only) -> str:
    if only is None or isinstance(only, str):
        return (only or "").replace(";", " ")
    if not isinstance(only, Mapping):
        raise TypeError(f"only must be a dict or a string, not {type(only).__name__}")
    clauses = []
    for key, given in only.items():
        values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        # A list of numbers is one block, not several of rank 1.
        if key == "block" and values and all(isinstance(each, Integral) for each in values):
            values = [values]
        clauses.append(f"{key}={','.join(map(word, values))}")
    return " ".join(clauses)
