"""Jupyter's tools on tfrepl's notebooks, and tfrepl on what they write."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import jupytext
import nbclient
import nbformat
import papermill
import pexpect
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
KERNELSPEC = {"name": "tfrepl", "display_name": "Go (tfrepl)", "language": "go"}
TFREPL = os.environ["TFREPL"]


def tool(name: str) -> str:
    return str(Path(sys.executable).with_name(name))


def succeed(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_as_jupyter_writes(path: Path) -> None:
    text = path.read_text()
    notebook = nbformat.reads(text, nbformat.NO_CONVERT)
    assert not list(nbformat.validator.iter_validate(notebook))
    assert text == nbformat.writes(notebook) + "\n"


@pytest.fixture
def tour(tmp_path: Path) -> Path:
    """A copy of the tour, with its data beside it."""
    return shutil.copytree(NOTEBOOKS, tmp_path / "notebooks") / "01-tour.ipynb"


def test_the_tutorials_are_as_jupyter_writes_them() -> None:
    paths = list(NOTEBOOKS.glob("*.ipynb"))
    assert paths
    for path in paths:
        assert_as_jupyter_writes(path)


def test_jupyter_execute_records_what_tfrepl_does(tour: Path) -> None:
    notebook = nbformat.read(tour, 4)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = []
    nbformat.write(notebook, tour)
    succeed(tool("jupyter-execute"), "--inplace", tour)
    assert "<table" in tour.read_text()
    recorded = tour.read_bytes()
    succeed(TFREPL, "test", "--update", tour)
    assert tour.read_bytes() == recorded


def test_nbval_accepts_what_tfrepl_records(tour: Path) -> None:
    succeed(TFREPL, "run", tour, "-o", tour)
    assert " passed" in succeed(sys.executable, "-m", "pytest", "--nbval", tour)


def test_papermill(tour: Path) -> None:
    done = tour.with_name("done.ipynb")
    papermill.execute_notebook(tour, done, cwd=tour.parent, progress_bar=False)
    succeed(TFREPL, "test", done)


def test_nbclient_and_tfrepl_store_the_same_outputs(tmp_path: Path) -> None:
    sources = [
        'fmt.Println("a")\nlive := display.NewLive("first")\nfmt.Println("b")',
        'live.Update("second")\ntf.Const([]float32{0.5, 2})',
        'fmt.Println("gone")\ndisplay.Clear()\nfmt.Fprintln(os.Stderr, "kept")',
        "display.Image(tf.Ones(2, 2))",
        'panic("é")',
    ]
    notebook = new_notebook(cells=[new_code_cell(source) for source in sources])
    notebook.cells.append(new_markdown_cell("![](attachment:a.png)"))
    notebook.cells[-1].attachments = {"a.png": {"image/png": "AAAA"}}
    notebook.metadata.update(kernelspec=KERNELSPEC, unknown={"kept": [1.5, None]})
    path = tmp_path / "a.ipynb"
    nbformat.write(notebook, path)
    succeed(TFREPL, "run", "--allow-errors", path, "-o", path)
    assert_as_jupyter_writes(path)

    ours = nbformat.read(path, 4)
    assert ours.metadata == notebook.metadata
    nbclient.execute(notebook, allow_errors=True, record_timing=False)
    assert ours.cells == notebook.cells


@pytest.mark.parametrize("minor", range(6))
def test_every_version_4_stays_valid(tmp_path: Path, minor: int) -> None:
    notebook = new_notebook(cells=[new_code_cell("n := 1"), new_code_cell("n")])
    notebook.cells[0].metadata.tags = ["parameters"]
    notebook.nbformat_minor = minor
    if minor < 5:
        for cell in notebook.cells:
            del cell["id"]
    path = tmp_path / "a.ipynb"
    nbformat.write(notebook, path)
    assert succeed(TFREPL, "run", path, "-o", path, "-p", "n=7") == "7\n"
    assert_as_jupyter_writes(path)
    assert nbformat.read(path, nbformat.NO_CONVERT).nbformat_minor == minor


def test_jupytext_and_tfrepl_read_each_others_markdown(tmp_path: Path) -> None:
    texts = ["# One", "```go\nonly text\n```", "a\n\n\nb"]
    notebook = new_notebook(metadata={"kernelspec": KERNELSPEC})
    for text in texts:
        code = new_code_cell('fmt.Println("```")', metadata={"tags": ["a b"]})
        notebook.cells += [new_markdown_cell(text), new_markdown_cell(text), code]

    def cells(read: nbformat.NotebookNode) -> list[object]:
        kept = [c for c in read.cells if "```output" not in c.source]
        return [(c.cell_type, c.source, c.metadata.get("tags")) for c in kept]

    path, page = tmp_path / "a.ipynb", tmp_path / "a.md"
    nbformat.write(notebook, path)
    succeed(TFREPL, "run", path, "-o", page)
    assert cells(jupytext.read(page)) == cells(notebook)

    jupytext.write(notebook, page)
    succeed(TFREPL, "convert", page, "-o", path)
    assert cells(nbformat.read(path, 4)) == cells(notebook)


def test_jupyter_console() -> None:
    arguments = ["--kernel=tfrepl", "--simple-prompt", "--no-confirm-exit"]
    with pexpect.spawn(tool("jupyter-console"), arguments, timeout=60) as console:
        console.expect_exact("In [1]")
        console.sendline("tf.Const([]int{20, 22}).Sum().Item()")
        console.expect_exact("42")
        console.expect_exact("In [2]")
        console.sendline("undeclared")
        console.expect_exact("undefined: undeclared")
        console.expect_exact("In [3]")
        console.sendeof()
        console.expect(pexpect.EOF)
