"""Build the site with Zensical, which zensical.toml configures.

Zensical takes one folder, but the manual also links to reports, examples and source. So all that the pages lead to is
first gathered into out/site-source/, in the repository's own layout. There a source file, or a folder, becomes a page.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from manual.pages import ROOT, broken_links, link, manual_pages, read, relinked, reports

GATHERED = ROOT / "out/site-source"
LANGUAGES = {".py": "python", ".toml": "toml", ".md": "jinja", ".txt": "text", "": "text"}
NOT_SEARCHED = "---\nsearch:\n  exclude: true\nhide: [toc]\n---\n"


def build() -> None:
    pages = [*manual_pages(), *reports()]
    if broken := [f"{page.relative_to(ROOT)}: {target}" for page in pages for target in broken_links(page)]:
        sys.exit("\n".join(["These links lead nowhere:", *broken]))
    shutil.rmtree(GATHERED, ignore_errors=True)
    gather(pages, GATHERED)
    done = subprocess.run([sys.executable, "-m", "zensical", "build", "--clean", "--strict"], cwd=ROOT)
    if done.returncode:
        sys.exit(done.returncode)
    print("To read it, run: python3 -m http.server --bind 127.0.0.1 --directory out/site")


def gather(pages: list[Path], folder: Path) -> None:
    """Write the pages into a folder, and all that they lead to."""
    files = [*pages, ROOT / "manual/style.css"]  # it grows as links are met

    def place_of(file: Path) -> Path:
        path = folder / file.relative_to(ROOT)
        if file.is_dir():
            return path / "index.md"
        return path.with_name(f"{path.name}.md") if file not in pages and file.suffix in LANGUAGES else path

    for file in files:
        place = place_of(file)
        place.parent.mkdir(parents=True, exist_ok=True)

        def follow(target: Path, anchor: str, place: Path = place) -> str:
            if target not in files:
                files.append(target)
            return link(place, place_of(target), anchor)

        if file in pages:
            place.write_text(relinked(file, read(file), follow), encoding="utf-8")
        elif place.suffix == ".md":
            title = f"{NOT_SEARCHED}# `{file.relative_to(ROOT).as_posix()}`\n\n"
            body = relinked(file / "index.md", _listing(file), follow) if file.is_dir() else _code(file)
            place.write_text(title + body, encoding="utf-8")
        else:
            shutil.copyfile(file, place)


def _listing(folder: Path) -> str:
    names = sorted(path.name for path in folder.iterdir() if not path.name.startswith((".", "__pycache__")))
    return "".join(f"- [`{name}`]({name})\n" for name in names)


def _code(file: Path) -> str:
    return f"`````{LANGUAGES[file.suffix]}\n{read(file).rstrip()}\n`````\n"
