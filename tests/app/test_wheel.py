"""The project as a user gets it: a wheel, installed outside the checkout."""

import json
import site
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """An environment with the wheel in it, which borrows this one's libraries but cannot see the checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)  # through the source archive, so that is checked too
    [wheel] = folder.glob("*.whl")
    venv.create(folder / "env")
    python = folder / "env/bin/python"
    subprocess.run([sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel], check=True)
    [packages] = (folder / "env/lib").glob("*/site-packages")
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    return wheel, folder / "env/bin", packages / "batteries"


@pytest.mark.slow
def test_the_wheel_has_one_top_level_name(installed):
    with zipfile.ZipFile(installed[0]) as wheel:
        names = wheel.namelist()
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"batteries"}
    assert "batteries/app/.streamlit/config.toml" in names
    assert not [name for name in names if "__pycache__" in name]


@pytest.mark.slow
def test_the_command_does_the_main_job(installed, tmp_path):
    _, scripts, package = installed
    sample = package / "sample_data/support"

    def batteries(*arguments):
        return subprocess.run([scripts / "batteries", *arguments], cwd=tmp_path, check=True, capture_output=True).stdout

    batteries(
        "run",
        sample / "battery.json",
        sample / "records.csv",
        "--script",
        sample / "recording.jsonl",
        "--out",
        "run.jsonl",
    )
    tuned = batteries("tune", sample / "battery.json", "run.jsonl", "--max-error", "0.1", "--out", "tuned.py", "--json")
    assert json.loads(tuned)["certified"]
    route = json.loads(batteries("report", "tuned.py", "run.jsonl", "--json"))["decisions"]["route"]
    assert route["automated"] == json.loads(tuned)["certificate"]["evidence"]["automated"]
    batteries("share", "tuned.py", "run.jsonl", "--out", "review.html")
    assert b"<script" in (tmp_path / "review.html").read_bytes()


def test_the_command_serves_the_sample(installed, app):
    app.command = lambda port: [installed[1] / "batteries", "app", "--port", str(port), "--no-browser"]
    app.open("thresholds")
    app.sees("checked records")
