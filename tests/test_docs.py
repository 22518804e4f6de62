"""The manual's samples run, its links lead somewhere, and its generated pages are up to date."""

import importlib.util
import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from effort import EVERYTHING, cases

from manual import docstrings, gallery, pages, reference, site, tutorial
from manual.pages import DOCS, ROOT, read

PAGES = pages.manual_pages()


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", read(page), re.DOTALL | re.MULTILINE)


def commands_of(page):
    return [line[2:] for block in blocks(page, "console") for line in block.splitlines() if line.startswith("$ ")]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def out_of_date(files):
    return [name_of(path) for path, content in files.items() if not pages.is_current(path, content)]


WITH_SAMPLES = [page for page in PAGES if blocks(page, "python") or commands_of(page)]


# The tutorial has a test of its own, as a notebook. Here it would run again, as a script.
@pytest.mark.parametrize("page", cases(WITH_SAMPLES, set(WITH_SAMPLES) - {tutorial.PAGE}), ids=name_of)
def test_samples_run(page, tmp_path):
    for folder in ("examples", "results"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    script, commands = blocks(page, "python"), commands_of(page)
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    if not EVERYTHING:
        variables["LOKY_MAX_CPU_COUNT"] = "1"  # each worker would import and compile again
    if commands and not EVERYTHING and all(command.startswith("rlglue ") for command in commands):
        script.append("from experiments.cli import main")  # one process spares the imports of the others
        script += [f"main({shlex.split(command)[1:]})" for command in commands]
        commands = []
    (tmp_path / "sample.py").write_text("\n".join(script), encoding="utf-8")
    for command in ["python sample.py", *commands]:
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=variables, capture_output=True)
        assert done.returncode == 0, (command, done.stderr.decode())
    for file, excerpt in re.findall(r"^<!-- from (\S+) -->\n```\w+\n(.*?)^```", read(page), re.DOTALL | re.MULTILINE):
        assert excerpt in read(tmp_path / file)


def test_the_tutorial_shows_what_it_prints_and_draws():
    assert out_of_date(tutorial.files()) == [], "Run `make manual`, and see that the tutorial's words still hold."


def test_the_tutorials_words_fit_its_output():
    output = "\n".join(blocks(tutorial.PAGE, "text"))
    story = [
        "-13 ± 0",
        "ok Sarsa",
        "= in",
        "MySarsa is better",
        "at the edge",
        *["'epsilon': 0}"] * 2,
        "no clear difference",
    ]
    assert re.search(".*".join(map(re.escape, story)), output, re.DOTALL)


def test_the_reference_is_up_to_date():
    assert out_of_date(reference.files()) == [], "Run `python -m manual reference`."


@pytest.mark.skipif(not importlib.util.find_spec("Box2D"), reason="the lander's picture needs Box2D")
def test_the_gallery_is_up_to_date():
    assert out_of_date(gallery.files()) == [], "Run `python -m manual gallery`."


def test_another_picture_is_out_of_date():
    assert not pages.is_current(
        DOCS / "pictures/tutorial-tuned.png", (DOCS / "pictures/tutorial-untuned.png").read_bytes()
    )


def test_links_lead_somewhere():
    assert {name_of(page): broken for page in PAGES + pages.reports() if (broken := pages.broken_links(page))} == {}


def test_every_page_is_in_the_readme_and_in_the_sites_menu():
    menu = str(tomllib.loads(read(ROOT / "zensical.toml"))["project"]["nav"])
    names = [name_of(page) for page in PAGES[1:]]
    assert [name for name in names if f"({name})" not in read(ROOT / "README.md") or repr(name) not in menu] == []


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """A small one, in place of ours."""
    root = tmp_path.resolve() / "repository"
    for name in ("docs/page.md", "manual/style.css", "code/a.py", "code/b.py", "a b.png"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("# A `--flag`, or not\n\n```\n# A comment\n```\n")
    for module in (pages, site):
        monkeypatch.setattr(module, "ROOT", root)
    monkeypatch.setattr(pages, "DOCS", root / "docs")
    return root


def test_a_broken_link_fails_the_build(repository):
    (repository / "CHANGELOG.md").write_text(
        "[fine](docs/page.md#a---flag-or-not) `[code](x)` [far](https://example.org/x)"
    )
    (repository / "README.md").write_text('[a](no.md) [b](docs/page.md#a-comment) <img src="no.png"> [c](..) [d](#no)')
    with pytest.raises(SystemExit) as stop:
        site.build()
    broken = ["no.md", "docs/page.md#a-comment", "no.png", "..", "README.md#no"]
    assert str(stop.value).splitlines()[1:] == [f"README.md: {target}" for target in broken]


def test_what_a_page_links_to_goes_onto_the_site(repository, tmp_path):
    page, folder = repository / "docs/page.md", tmp_path / "site"
    page.write_text("[a](../code/a.py) [all](../code) ![picture](../a%20b.png)")
    site.gather([page], folder)
    assert read(folder / "docs/page.md") == "[a](../code/a.py.md) [all](../code/index.md) ![picture](../a%20b.png)"
    assert "(b.py.md)" in read(folder / "code/index.md")
    assert "python\n# A `--flag`" in read(folder / "code/b.py.md")
    assert (folder / "a b.png").exists()


def test_a_docstring_becomes_markdown():
    docstring = """Keeps `a*b` and a*b.

    w ← w + α δ

    Reward: 1 at
        the goal.
    End: never.

    Args:
        low, high: The
            bounds.
    """
    assert docstrings.markdown(docstring).split("\n\n") == [
        r"Keeps `a*b` and a\*b.",
        "```text\nw ← w + α δ\n```",
        "- **Reward:** 1 at the goal.\n- **End:** never.",
        "**Arguments**",
        "- `low`, `high`: The bounds.",
    ]
