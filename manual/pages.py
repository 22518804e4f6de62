"""The manual's files, and the links between them. A link is written as it works in the repository."""

import io
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
PICTURES = DOCS / "pictures"
type Files = dict[Path, bytes]

_FENCE = r"^```.*?^```"
_CODE_OR_LINK = re.compile(
    rf'{_FENCE}|`[^`\n]+`|(?:(?<!\\)\]\(|<img src=")(?P<target>[^\s)"]+)', re.DOTALL | re.MULTILINE
)


def manual_pages() -> list[Path]:
    return [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]


def reports() -> list[Path]:
    """The studies' pages, but for those of a study that is under way."""
    return sorted(path for path in (ROOT / "results").rglob("*.md") if ".partial" not in str(path.relative_to(ROOT)))


def read(page: Path) -> str:
    return page.read_text(encoding="utf-8")


def relinked(page: Path, text: str, change: Callable[[Path, str], str]) -> str:
    """A page's text, with each link into the repository replaced by `change(file, anchor)`."""

    def replace(match: re.Match[str]) -> str:
        if not match["target"] or (url := urlsplit(match["target"])).scheme:
            return match[0]
        file = (page.parent / unquote(url.path)).resolve() if url.path else page
        return match[0].removesuffix(match["target"]) + change(file, unquote(url.fragment))

    return _CODE_OR_LINK.sub(replace, text)


def link(page: Path, file: Path, anchor: str = "") -> str:
    """What leads from a page to a file."""
    path = file.relative_to(page.parent, walk_up=True).as_posix().replace(" ", "%20")
    return f"{path}#{anchor}" if anchor else path


def anchor_of(heading: str) -> str:
    """As GitHub makes it."""
    return re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")


def anchors(page: Path) -> set[str]:
    """Those of its headings. Of a repeated heading only the first counts, since the site numbers the rest otherwise."""
    prose = re.sub(_FENCE, "", read(page), flags=re.DOTALL | re.MULTILINE)
    return {anchor_of(heading) for heading in re.findall(r"^#+ (.*)", prose, re.MULTILINE)}


def broken_links(page: Path) -> list[str]:
    """The links of a page that lead to no file of the repository, or to no heading."""
    broken = []

    def follow(file: Path, anchor: str) -> str:
        is_there = file.exists() and file.is_relative_to(ROOT)
        if not is_there or (anchor and not (file.suffix == ".md" and anchor in anchors(file))):
            broken.append(link(page, file, anchor))
        return ""

    relinked(page, read(page), follow)
    return broken


def compact_png(picture: Image.Image) -> bytes:
    """A picture in 256 colours, which takes a third of the space."""
    buffer = io.BytesIO()
    picture.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(buffer, "png")
    return buffer.getvalue()


def is_current(path: Path, content: bytes) -> bool:
    """Whether a generated file is up to date. Machines may shade edges otherwise, so pictures need only look alike."""
    if not path.exists():
        return False
    if path.suffix == ".png":
        old, new = (np.asarray(Image.open(file).convert("RGB"), int) for file in (path, io.BytesIO(content)))
        return old.shape == new.shape and bool((abs(old - new) > 64).mean() < 1e-4)
    if path.suffix == ".ipynb":  # its pictures are also files of their own
        return _without_pictures(path.read_bytes()) == _without_pictures(content)
    return path.read_bytes() == content


def _without_pictures(notebook: bytes) -> bytes:
    return re.sub(rb'"image/png": "[^"]*"', b"", notebook)
