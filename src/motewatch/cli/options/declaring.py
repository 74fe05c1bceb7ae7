"""Short ways to declare what a command takes."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

Declaration = Callable[[Any], Any]  # a decorator of a command's function

PATH = click.Path(path_type=Path, readable=False)  # whoever opens it says what is wrong


def option(name: str, metavar: str, help: str, **details: Any) -> Declaration:
    return click.option(name, metavar=metavar, help=help, show_default=True, **details)


def file(name: str, help: str) -> Declaration:
    return option(name, "FILE", help, type=PATH)


def choice(name: str, choices: list[str], help: str, default: str | None = None) -> Declaration:
    return option(name, "|".join(choices), help, type=click.Choice(choices), default=default)


def flag(name: str, help: str, *parameter: str) -> Declaration:
    return click.option(name, *parameter, is_flag=True, help=help)


def together(*declarations: Declaration) -> Declaration:
    """Several as one, which the help lists in this order."""
    return lambda command: reduce(lambda inner, each: each(inner), reversed(declarations), command)
