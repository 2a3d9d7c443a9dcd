"""What a task asks a person, and which answers fit."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from msgspec import Struct

from downwind.core.errors import Invalid
from downwind.core.params import check_value
from downwind.core.spec import ParamSpec


class Person(Struct, frozen=True):
    id: str
    """Their username."""
    name: str


class Question(Struct, frozen=True, kw_only=True, omit_defaults=True):
    subject: str
    body: str | None = None
    options: tuple[str, ...]
    defaults: tuple[str, ...] | None = None
    multiple: bool = False
    params: dict[str, ParamSpec] = {}
    """The fields of its form. Each has a default, if only None."""
    assigned_users: tuple[Person, ...] = ()

    @property
    def default_input(self) -> dict[str, Any]:
        return {name: param.default for name, param in self.params.items()}

    def is_for(self, username: str) -> bool:
        return not self.assigned_users or any(person.id == username for person in self.assigned_users)


class Answer(Struct, frozen=True):
    chosen_options: tuple[str, ...]
    params_input: dict[str, Any]
    at: datetime
    by: Person | None = None
    """None if the time ran out, and these are the defaults."""


def check(question: Question, answer: Answer) -> None:
    """An answer is final, so one that would fail the task is refused while it can still be put right."""
    options, chosen, given = list(question.options), answer.chosen_options, answer.params_input
    if unknown := [option for option in chosen if option not in options]:
        raise Invalid(f"There is no option {unknown[0]!r}. Choose from {options}.")
    if not chosen or (len(chosen) > 1 and not question.multiple):
        raise Invalid(f"Choose {'at least' if question.multiple else 'exactly'} one of {options}.")
    if not (given and question.params):
        return
    if given.keys() != question.params.keys():
        raise Invalid(f"The params are {list(question.params)}, and the answer has {list(given)}. Give all, or none.")
    for name, param in question.params.items():
        check_value(name, param, given[name])
