"""What a release made public stays so. To release more, add its lines to the newest surface.txt."""

import ast
import inspect
import re
from pathlib import Path

import feedline
from support import command

RELEASED = sorted(Path(__file__).parents[1].glob("fixtures/*/surface.txt"))
COMMANDS = [
    "run",
    "graph",
    "info",
    "count",
    "cat",
    "schema",
    "verify",
    "salvage",
    "index",
    "convert",
]


def describe(name, member):
    yield name
    if inspect.isfunction(member):
        for place, each in enumerate(inspect.signature(member).parameters.values()):
            position = f" at {place}" if each.kind == each.POSITIONAL_OR_KEYWORD else ""
            default = "" if each.default is each.empty else f" = {each.default!r}"
            yield f"{name}({each.name}{position}{default})"
    elif inspect.isclass(member) and not issubclass(member, Exception):
        fields = dict.fromkeys(getattr(member, "__dataclass_fields__", ()))
        for inner, value in (fields | dict(vars(member))).items():
            made_by_users = inner == "__init__" and not name.endswith("Loader")
            if not inner.startswith("_") or (made_by_users and inspect.isfunction(value)):
                yield from describe(f"{name}.{inner}", value)


def describe_source(prefix, path, names):
    """For the modules whose imports need PyTorch or Beam."""
    for item in ast.parse(path.read_text()).body:
        if getattr(item, "name", None) not in names:
            continue
        yield f"{prefix}.{item.name}"
        owner = f"{prefix}.{item.name}" if isinstance(item, ast.ClassDef) else prefix
        for each in item.body if isinstance(item, ast.ClassDef) else [item]:
            if isinstance(each, ast.FunctionDef) and not re.match(r"_(?!_init)", each.name):
                for place, argument in enumerate(each.args.args):
                    yield f"{owner}.{each.name}({argument.arg} at {place})"
                yield from (f"{owner}.{each.name}({one.arg})" for one in each.args.kwonlyargs)


def surface():
    package = Path(feedline.__file__).parent
    yield from describe_source("torch", package / "torch.py", ["Dataset", "to_torch"])
    sources = ["ReadRecords", "ReadExamples", "ReadSequenceExamples"]
    yield from describe_source("beam", package / "beam/_sink.py", ["WriteExamples"])
    yield from describe_source("beam", package / "beam/_transforms.py", sources)
    for name in feedline.__all__:
        yield from describe(name, getattr(feedline, name))
    yield from (f"errors.{name}" for name in dir(feedline.errors) if not name.startswith("_"))
    yield from (f"option {name}" for name in feedline._options.Options.__annotations__)
    for name in COMMANDS:
        flags = set(re.findall(r"^ +(?:-\w,)?(--[\w-]+)", command(name, "--help").stdout, re.M))
        yield from (f"feedline {name} {flag}" for flag in sorted(flags))


def test_the_surface_is_the_one_that_is_listed():
    released = {line for path in RELEASED for line in path.read_text().splitlines()}
    assert set(surface()) == released


def test_the_module_has_the_version_of_the_package():
    module = (Path(__file__).parents[2] / "MODULE.bazel").read_text()
    assert f'name = "feedline",\n    version = "{feedline.__version__}",' in module
