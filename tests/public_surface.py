"""Describes the public Python API and the command line, one promise a line. Run it to record additions.

Annotations are left out, as their text varies with the versions of Python and NumPy.
"""

import argparse
import importlib
import inspect
import pkgutil
import re
from functools import cached_property
from pathlib import Path

from mxbridge._cli.arguments import parser

RECORDS = Path(__file__).parent / "release" / "surface"
PACKAGES = ("mxbridge", "mx_rec")
# Users get these from a function or a subclass, so their constructors promise nothing.
ONLY_RETURNED = {
    "Addresses",
    "BoundOptimizer",
    "Candidate",
    "EncodedModel",
    "Export",
    "FMClassificationModel",
    "FMRegressionModel",
    "GradientCode",
    "Initializer",
    "LazyAdamW",
    "Optimizer",
    "Plan",
    "RowwiseAdagrad",
    "ServedTable",
    "SolverHistory",
    "StepReport",
    "Table",
}
PROTOCOLS = {"__call__", "__contains__", "__enter__", "__exit__", "__getitem__", "__iter__", "__len__"}


def public_modules(names=PACKAGES):
    for name in names:
        module = importlib.import_module(name)
        yield module
        children = pkgutil.iter_modules(getattr(module, "__path__", []))
        yield from public_modules([f"{name}.{child.name}" for child in children if not child.name.startswith("_")])


def exported():
    """The path and the value of each name in a public module's ``__all__``."""
    for module in public_modules():
        yield from ((f"{module.__name__}.{name}", getattr(module, name)) for name in getattr(module, "__all__", []))


def python_api():
    for path, value in exported():
        if inspect.isclass(value):
            yield from _class(path, value)
        elif callable(value):
            yield from _function(path, value)
        else:
            yield path


def command_line():
    (commands,) = (action for action in parser()._actions if isinstance(action, argparse._SubParsersAction))
    for name, command in commands.choices.items():
        yield f"mxbridge {name}"
        positionals = [action.metavar for action in command._actions if not action.option_strings]
        yield from (f"mxbridge {name} {metavar} at {place}" for place, metavar in enumerate(positionals))
        for action in command._actions:
            for option in set(action.option_strings) - {"-h", "--help"}:
                usage = f"mxbridge {name} {option}{'' if action.nargs == 0 else ' VALUE'}"
                yield f"{usage} {'required' if action.required else f'= {action.default!r}'}"
                yield from (f"mxbridge {name} {option} {choice}" for choice in action.choices or ())


SURFACES = {"python": python_api, "cli": command_line}


def recorded(surface):
    return set((RECORDS / f"{surface}.txt").read_text(encoding="utf-8").splitlines())


def _class(path, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith(PACKAGES)]
    if issubclass(kind, Exception):
        yield f"{path} is {kind.__base__.__name__}"
        return
    yield f"{path} class"
    if kind.__name__ not in ONLY_RETURNED:
        yield from _function(path, kind)
    for name in {name for base in ours for name in _attributes(base)}:
        if name in PROTOCOLS:
            yield f"{path}.{name}"
        elif not name.startswith("_"):
            member = inspect.getattr_static(kind, name, None)
            is_method = inspect.isroutine(member) and not isinstance(member, cached_property)
            yield from _function(f"{path}.{name}", getattr(kind, name)) if is_method else [f"{path}.{name}"]


def _attributes(kind):
    """The names in a class's body, and those that its docstring promises for its instances."""
    section = inspect.cleandoc(kind.__doc__ or "").partition("Attributes:")[2]
    return [*vars(kind), *inspect.get_annotations(kind), *re.findall(r"^    (\w+):", section, re.MULTILINE)]


def _function(path, function):
    """One line for each parameter, so that a new optional one is an addition."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    yield f"{path}() needs {', '.join(p.name for p in parameters if _is_required(p)) or 'nothing'}"
    for place, parameter in enumerate(parameters):
        where = " by keyword" if parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_KEYWORD) else f" at {place}"
        yield f"{path}({parameter.replace(annotation=parameter.empty)}){where}"


def _is_required(parameter):
    variadic = (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return parameter.default is parameter.empty and parameter.kind not in variadic


if __name__ == "__main__":
    for surface, describe in SURFACES.items():
        lines = sorted(recorded(surface) | set(describe()))
        (RECORDS / f"{surface}.txt").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
