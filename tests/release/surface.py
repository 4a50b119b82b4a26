"""Describe the public surface of the installed semuq: `python surface.py > surface-1.json`."""

import dataclasses
import inspect
import json
import sys
from importlib import import_module

import typer

import semuq


def parameters(function):
    def default(value):
        return "required" if value is inspect.Parameter.empty else repr(value)

    found = inspect.signature(function).parameters.values()
    return [[p.name, p.kind.name, default(p.default)] for p in found]


def names():
    """Each public function, class, method and attribute, with its parameters where it has any."""
    found = {}
    for name in semuq.__all__:
        thing = getattr(semuq, name)
        found[name] = None
        if inspect.isclass(thing) and issubclass(thing, Exception):
            found.update({f"{name} < {base.__name__}": None for base in thing.__mro__})
            continue
        if callable(thing):
            found[name] = parameters(thing)
        for member, value in inspect.getmembers(thing) if inspect.isclass(thing) else ():
            if (member == "__call__" and inspect.isfunction(value)) or not member.startswith("_"):
                found[f"{name}.{member}"] = parameters(value) if plain(value) else None
        if dataclasses.is_dataclass(thing):
            found.update({f"{name}.{field.name}": None for field in dataclasses.fields(thing)})
    found["integrations.openai.wrap"] = parameters(import_module("semuq.integrations.openai").wrap)
    return found


def plain(value):
    return inspect.isfunction(value) or inspect.ismethod(value)


def commands():
    """Each command's arguments by position and its flags by spelling."""
    from semuq._cli.main import main

    apps = []
    run, argv = typer.Typer.__call__, sys.argv
    typer.Typer.__call__, sys.argv = lambda app, **_: apps.append(app), ["semuq"]
    try:
        main()
    finally:
        typer.Typer.__call__, sys.argv = run, argv
    found = {}
    for name, command in typer.main.get_command(apps[0]).commands.items():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        found[name] = {
            f"argument {arguments.index(p)}" if p in arguments else spelling: {
                "required": p.required,
                "takes_value": not getattr(p, "is_flag", False),
                "repeats": bool(p.multiple or p.nargs == -1),
                "envvar": p.envvar,
            }
            for p in command.params
            for spelling in p.opts
        }
    return found


if __name__ == "__main__":
    lines = (
        f"{json.dumps(part)}: {{\n"
        + ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in found.items())
        + "\n}"
        for part, found in (("names", names()), ("commands", commands()))
    )
    print("{" + ",\n".join(lines) + "}")
