"""Pack the Mountain Car assignment's checklist: `python -m experiments.cli.submission FILE.zip`."""

import ast
import io
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from experiments import compare, load, mountain_car
from experiments.harness.analysis.tables import settings_text
from experiments.harness.storage.files import write_atomically
from experiments.harness.storage.identity import versions
from experiments.harness.study import open_study
from rlglue.marks import OUR_PACKAGES

ROOT = Path(__file__).parents[2]
COMMAND = "python3 -m experiments study mountaincar"
README = """\
Expected Sarsa on Mountain Car

Group members and student IDs: (fill in)

Parameter settings
  default:   {default}
  alternate: {tuned}
  alpha is divided by num_tilings. initial_value moves every initial weight by initial_value / num_tilings.

Means, standard errors and runs ("tuned" is the alternate setting)
{comparison}

To regenerate the two plots, default.png and tuned.png, into results/mountaincar/:
  python3 -m venv .venv && . .venv/bin/activate
  pip install --constraint constraints.txt .
  {command}

Code files. Start with environments/mountain_car/__init__.py, agents/expected_sarsa.py, agents/linear/rules.py,
agents/features/tiles.py and experiments/mountain_car.py.
{files}
"""


def pack(target: Path, quick: bool = False) -> None:
    """Run the study afresh, and zip its two plots and statistics with the code that made them."""
    sources = [file.relative_to(ROOT) for package in OUR_PACKAGES for file in sorted((ROOT / package).rglob("*.py"))]
    buffer = io.BytesIO()
    with TemporaryDirectory() as scratch, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        folder = Path(scratch, "study")
        with open_study("mountaincar", folder, quick, COMMAND, mountain_car) as study:
            mountain_car.study(study)
        results = {label: load(folder / "data" / label) for label in ("default", "tuned")}
        for label in results:
            archive.write(folder / f"{label}.png", f"{label}.png")
        for file in [*sources, *map(Path, ("experiments/mountain_car.md", "pyproject.toml", "LICENSE", "README.md"))]:
            archive.write(ROOT / file, file)
        pins = [f"{name}=={versions()[name]}\n" for name in ("numpy", "llvmlite", "scipy") if name in versions()]
        archive.writestr("constraints.txt", "".join(pins))
        text = README.format(
            **{label: settings_text(result.settings) for label, result in results.items()},
            comparison=compare(results),
            command=f"{COMMAND} --quick" if quick else COMMAND,
            files="\n".join(f"  {file}: {about}" for file in sources if (about := _first_line(ROOT / file))),
        )
        archive.writestr("README.txt", text)
    write_atomically(target, buffer.getvalue())
    print(f"Wrote {target}. Fill in the names in its README.txt.")


def _first_line(file: Path) -> str:
    return (ast.get_docstring(ast.parse(file.read_bytes())) or "").partition("\n")[0]


if __name__ == "__main__":
    pack(Path(sys.argv[1]))
