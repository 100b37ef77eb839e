"""Keeps the manual true to the code."""

import re
from pathlib import Path

import pytest

from tf1compat import _cli
from tf1compat._compiler import passes
from tf1compat._diagnostics import reasons

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def first_column(page, heading):
    section = (ROOT / "docs" / page).read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    return set(re.findall(r"(?m)^\| `([\w-]+)", section))


def test_every_reason_is_listed():
    assert first_column("pipelines.md", "Real queues") == set(reasons.REMEDIES)


def test_every_pass_is_listed():
    assert first_column("performance.md", "The passes") == {
        "cache",
        *(r.__name__ for r in passes.PASSES),
    }


def test_every_option_of_run_is_listed(capsys):
    with pytest.raises(SystemExit):
        _cli.main(["run", "--help"])
    options = set(re.findall(r"(?m)^  (--[\w-]+)", capsys.readouterr().out))
    assert first_column("commands.md", "run") == options


def test_every_kind_of_finding_is_listed():
    source = "".join(path.read_text() for path in ROOT.glob("tf1compat/_doctor/**/*.py"))
    kinds = set(re.findall(r'(?:Finding|Observation)\(\s*"([\w-]+)"', source))
    assert first_column("doctor.md", "What it finds") == kinds


def test_ci_runs_the_readmes_test_command():
    assert (ROOT / ".ci/run").read_text().splitlines()[-1] in (ROOT / "README.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
