"""Programs and files made for a release must keep working."""

import ast
import importlib
import inspect
import pickle
import shutil
from pathlib import Path

import typer.main

from handoff_watchdog import Watchdog
from handoff_watchdog.cli.commands import app
from handoff_watchdog.log.reader import LogReader
from handoff_watchdog.tuning.cases import read_cases
from schemas.generate import schemas
from tests.support import ROOT

SNAPSHOT = ROOT / "tests" / "public_api.txt"
STORED = ROOT / "tests" / "formats" / "v1"
MODULES = ("", ".checks", ".graders", ".testing")
# Only the gate calls these.
INTERNAL = ("add", "review", "after_fork")


def parameters(function):
    try:
        signature = inspect.signature(function)
    except ValueError:
        return ""
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    return str(signature.replace(parameters=bare, return_annotation=signature.empty))


def adapters():
    """Read from their source, since no one environment holds every framework."""
    paths = sorted((ROOT / "watchdog/handoff_watchdog/integrations").glob("*.py"))
    paths.append(ROOT / "watchdog/handoff_watchdog/hooks/claude_agent_sdk.py")
    bodies = {path: ast.parse(path.read_text("utf-8")).body for path in paths}
    imported = [node for body in bodies.values() for node in body]
    for path, body in bodies.items():
        exports = [n.value for n in body if ast.unparse(n).startswith("__all__ =")]
        for name in ast.literal_eval(exports[0]) if exports else ():
            node = next(n for n in (*body, *imported) if getattr(n, "name", "") == name)
            if isinstance(node, ast.ClassDef):
                inits = (n for n in node.body if getattr(n, "name", "") == "__init__")
                node = next(inits, ast.parse("def __init__(self, *args): ...").body[0])
            for argument in ast.walk(node.args):
                argument.annotation = None
            module = f"handoff_watchdog.{path.parent.name}.{path.stem}"
            yield f"{module}.{name}({ast.unparse(node.args)})"


def public_api():
    for module in (importlib.import_module(f"handoff_watchdog{name}") for name in MODULES):
        for name in module.__all__:
            thing = getattr(module, name)
            is_called = callable(thing) and name != "Run"
            yield f"{module.__name__}.{name}{parameters(thing) if is_called else ''}"
            for member, value in inspect.getmembers(thing) if inspect.isclass(thing) else ():
                if member[0] != "_" and member not in INTERNAL and inspect.isfunction(value):
                    yield f"{module.__name__}.{name}.{member}{parameters(value)}"
    yield from adapters()
    for name, command in sorted(typer.main.get_command(app).commands.items()):
        flags = (flag for p in command.params for flag in (*p.opts, *p.secondary_opts))
        yield " ".join(["handoff-watchdog", name, *flags])


def test_the_public_api_is_as_released():
    assert list(public_api()) == SNAPSHOT.read_text().splitlines()


def test_the_schemas_match_their_models():
    for path, text in schemas().items():
        assert path.read_text("utf-8") == text, "Run `make schemas`."


def test_files_of_version_one_open_whole():
    # A reflection expires by its file's age, so the copies must be new.
    shutil.copytree(STORED, ".", dirs_exist_ok=True, copy_function=shutil.copy)
    reader = LogReader([Path("log")])
    records = list(reader.records())
    assert len(records) == len(Path("log/handoffs-v1.jsonl").read_text().splitlines())
    assert [label.ok for label in reader.labels.values()] == [False] and not reader.skipped
    assert {record.type for record in records} == {"decision", "context"}
    assert [case.ok for case in read_cases(Path("cases.jsonl"))] == [True]

    dog = Watchdog(None, log_dir="log")
    verdict = dog.check("history", {"status": "active", "records": []})
    assert verdict.mode == "observe" and "profile_not_empty" in [f.code for f in verdict.findings]
    assert "A-2" in str(dog.feedback("history"))


def test_an_old_reflection_with_no_task_reaches_no_other_customer():
    shutil.copytree(ROOT / "tests/formats/v1/log", "log", copy_function=shutil.copy)
    dog = Watchdog(None, log_dir="log")
    with dog.run():
        assert dog.feedback("history") is None
    assert dog.feedback("history") is None
    with dog.run(id="25dcce37f52a"):
        assert "A-2" in str(dog.feedback("history"))


def test_a_released_pickle_of_an_error_and_its_verdict_opens():
    error = pickle.loads((STORED / "error.pickle").read_bytes())
    assert "ORD-2" in str(error) and error.payload is None
    assert (error.verdict.findings[0].code, error.verdict.warnings) == ("wrong_entity", ())
