"""Short ways to declare what a command takes."""

from collections import Counter
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

Declaration = Callable[[Any], Any]  # a decorator of a command's function


class _Command(click.Command):
    allow_extra_args = True  # Click's own refusal would print them, and an address may be a secret

    def parse_args(self, context: click.Context, words: list[str]) -> list[str]:
        """Click would silently keep only the last value of an option."""
        for each, count in Counter(self.make_parser(context).parse_args(list(words))[2]).items():
            if count > 1 and isinstance(each, click.Option) and not (each.multiple or each.is_flag):
                context.fail(f"Give {each.opts[0]} only once.")
        if super().parse_args(context, words):
            context.fail("There are too many arguments. Is an option or a pair of quotes missing?")
        return []


command = click.command(cls=_Command)


def path(text: str | Path) -> Path:
    """An empty one, as from a variable that is not set, would be the present folder."""
    if not text:
        raise click.BadParameter("it is empty")
    return Path(text)


def option(name: str, metavar: str, help: str, **details: Any) -> Declaration:
    return click.option(name, metavar=metavar, help=help, show_default=True, **details)


def file(name: str, help: str) -> Declaration:
    return option(name, "FILE", help, type=path)


def choice(name: str, choices: list[str], help: str, default: str | None = None) -> Declaration:
    return option(name, "|".join(choices), help, type=click.Choice(choices), default=default)


def flag(name: str, help: str, *parameter: str) -> Declaration:
    return click.option(name, *parameter, is_flag=True, help=help)


def together(*declarations: Declaration) -> Declaration:
    """Several as one, which the help lists in this order."""
    return lambda function: reduce(
        lambda inner, each: each(inner), reversed(declarations), function
    )
