"""`python -m manual` rewrites all that is generated. A name, such as `reference`, makes only that, or the `site`."""

from collections.abc import Callable

from cyclopts import App

from manual.pages import ROOT, Files, is_current
lazy from manual import gallery, reference, site, tutorial

app = App(name="python -m manual", help=__doc__)


def write(make: Callable[[], Files]) -> None:
    for path, content in make().items():
        if not is_current(path, content):
            path.write_bytes(content)
            print("Wrote", path.relative_to(ROOT))


@app.default
def everything() -> None:
    for part in (reference, gallery, tutorial):
        write(part.files)


app.command(lambda: write(reference.files), name="reference", help="Write docs/reference/ from the docstrings.")
app.command(lambda: write(gallery.files), name="gallery", help="Draw every environment.")
app.command(lambda: write(tutorial.files), name="tutorial", help="Run the tutorial, and write its output and notebook.")
app.command(lambda: site.build(), name="site", help="Build the site into out/site/.")

if __name__ == "__main__":
    app()
