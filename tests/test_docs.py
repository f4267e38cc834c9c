"""The examples in the README and the manual work as written."""

import re
import shutil
from pathlib import Path

import pytest
import typer.main

from handoff_watchdog.cli.commands import app
from handoff_watchdog.config.settings import SettingsFile
from handoff_watchdog.core.files import read_toml
from tests.support import ROOT, command, script

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page):
    assert "Warning" not in script("\n".join(blocks(page, "python"))).stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_settings_commands_and_links_are_real(page):
    text, commands = page.read_text("utf-8"), typer.main.get_command(app).commands
    for block in blocks(page, "toml"):
        Path("example.toml").write_text(block, "utf-8")
        read_toml(Path("example.toml"), SettingsFile)
    for name, rest in re.findall(
        r"^(?:\$ )?handoff-watchdog ([a-z-]+)([^#\n]*)",
        "".join(blocks(page, "(?:sh|console)")),
        re.MULTILINE,
    ):
        known = {flag for p in commands[name].params for flag in (*p.opts, *p.secondary_opts)}
        assert set(re.findall(r"(?<= )--[a-z-]+", rest.partition(" -- ")[0])) <= known
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_tutorial_prints_what_it_shows():
    """Save each file and run each command in turn. In the output shown, `…` stands for anything."""
    shutil.copytree(ROOT / "examples", "examples")
    page = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    steps = re.findall(r'^```\w+(?: title="(.*?)")?\n(.*?)^```', page, re.DOTALL | re.MULTILINE)
    assert steps
    for file, text in steps:
        if file:
            Path(file).write_text(text, "utf-8")
            continue
        typed, *shown = text.splitlines()
        program, *arguments = typed.removeprefix("$ ").split()
        if program == "python":
            printed = script(Path(*arguments).read_text("utf-8")).stdout
        else:
            printed = command(*arguments, status=int(arguments[0] == "audit")).stdout
        pattern = r"\n(?:.*\n)*?".join(
            re.escape(line).replace("…", ".*") for line in shown if line != "…"
        )
        assert re.search(pattern, printed), printed
        assert "…" in shown or len(shown) == len(printed.splitlines()), printed
