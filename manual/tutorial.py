"""Run docs/tutorial.md as a notebook, and write what each sample shows back under it.

The page is the only source. Under a sample, a `text` block holds what it prints, and a line `![caption](file)` names
the picture that it shows. The author writes that line; the block and the file are made here.
"""

import base64
import io
import re
import tempfile
import textwrap
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image
from traitlets.config import Config

from manual.pages import DOCS, ROOT, Files, compact_png, link, read, relinked

PAGE, NOTEBOOK = DOCS / "tutorial.md", ROOT / "notebooks/tutorial.ipynb"
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
WIDTH = 104  # longer lines of output are folded, as a terminal would fold them
SAMPLE = re.compile(
    r"^```python\n(?P<code>.*?)\n```\n(?:\n```text\n.*?\n```\n)?(?P<figure>\n!\[[^\n]*\]\((?P<file>[^)]+)\)\n)?",
    re.DOTALL | re.MULTILINE,
)


def files() -> Files:
    """The page, its pictures and the notebook, as a run gives them today."""
    text = read(PAGE)
    notebook = notebook_of(text)
    with tempfile.TemporaryDirectory() as folder:
        config = Config({"KernelManager": {"transport_encryption": "auto"}})
        NotebookClient(notebook, config=config, timeout=600, record_timing=False).execute(cwd=folder)
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    cells = (cell for cell in notebook.cells if cell.cell_type == "code")
    made: Files = {}

    def with_output(sample: re.Match[str]) -> str:
        cell = next(cells)
        printed, pictures = _shown(cell)
        if len(pictures) != bool(sample["file"]):
            raise ValueError(f"This sample shows {len(pictures)} pictures. Give it one, with its line:\n{cell.source}")
        cell.outputs = [new_output("stream", text=printed)] if printed else []
        for picture in pictures:
            made[DOCS / sample["file"]] = picture
            cell.outputs.append(new_output("display_data", {"image/png": base64.b64encode(picture).decode()}))
        block = f"\n```text\n{_folded(printed)}\n```\n" if printed else ""
        return f"```python\n{sample['code']}\n```\n{block}{sample['figure'] or ''}"

    made[PAGE] = SAMPLE.sub(with_output, text).encode()
    return made | {NOTEBOOK: f"{nbformat.writes(notebook)}\n".encode()}


def notebook_of(text: str) -> Any:
    """A cell for each sample, and one for the prose before and after it."""
    cells = []
    for position, part in enumerate(SAMPLE.sub("\0\\g<code>\0", text).split("\0")):
        if position % 2:
            cells.append(new_code_cell(part, id=f"cell-{position}"))
        elif prose := re.sub(r"<!--.*?-->\n\n", "", part).strip():
            prose = relinked(PAGE, prose, lambda file, anchor: link(NOTEBOOK, file, anchor))
            cells.append(new_markdown_cell(prose, id=f"cell-{position}"))
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def _shown(cell: Any) -> tuple[str, list[bytes]]:
    """What a cell printed and drew. Progress bars go to the error stream, and are left out."""
    printed = "".join(output.text for output in cell.outputs if output.get("name") == "stdout")
    drawn = [output.data["image/png"] for output in cell.outputs if "image/png" in output.get("data", ())]
    return printed, [compact_png(Image.open(io.BytesIO(base64.b64decode(picture)))) for picture in drawn]


def _folded(printed: str) -> str:
    return "\n".join(textwrap.fill(line, WIDTH, subsequent_indent="    ") for line in printed.splitlines())
