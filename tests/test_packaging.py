"""The package as a user installs it, outside the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.support import ROOT


def run(*arguments):
    done = subprocess.run([*map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel():
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", ROOT)
    (built,) = Path().glob("*.whl")
    names = zipfile.ZipFile(built).namelist()
    assert {name.split("/")[0] for name in names if "dist-info" not in name} == {"handoff_watchdog"}
    assert "handoff_watchdog/py.typed" in names
    return built


def git_url():
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_installed_demo_works_beside_the_file_watcher(source):
    requirement = source()
    run(sys.executable, "-m", "venv", "--without-pip", "fresh")
    python = Path("fresh/bin/python").absolute()
    run(sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-deps", requirement)
    # The dependencies are borrowed, so that llama-cpp-python is not compiled again.
    (packages,) = Path("fresh").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert "Halted." in run("fresh/bin/handoff-watchdog", "demo")
    run("fresh/bin/handoff-watchdog", "report")
    where = run(python, "-c", "import watchdog.observers, handoff_watchdog as h; print(h.__file__)")
    assert "fresh" in where
