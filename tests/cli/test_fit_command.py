"""`sasfid fit`, with simulators that are programs."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from sas_fidelity.fitting.simulators import CallError, Program
from tests.browser import layout_faults
from tests.cli.command import refused, run, succeeded
from tests.fitting import patches

SIMULATOR = ("--", sys.executable, "my patches.py", "{parameters}", "{seed}", "{out}")
BLUR = ("-p", "blur_px=0.5:2.5")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    patches.write("real", *patches.draw(1, 18))
    shutil.copy(patches.__file__, "my patches.py")


def test_a_program_is_fitted_written_tracked_and_resumed():
    first = succeeded(run("fit", "real", *BLUR, "--start", "blur_px=2", "--track", *SIMULATOR))
    (row,) = pd.read_csv("sasfid-fit-1/parameters.csv").itertuples()
    assert row.low < 1 < row.high < 1.2
    assert "never saw" in first.out
    page = Path("sasfid-fit-1/index.html").read_text()
    assert all(words in page for words in ("1 of 1", "Gap after the fit", "data:image/"))

    again = succeeded(run("fit", "real", *BLUR, "--start", "blur_px=2", "--track", "--json", *SIMULATOR))
    record, calls = json.loads(again.out), pd.read_csv("sasfid-fit-2/calls.csv")
    assert (record["format_version"], record["parameters"][0]["value"]) == (1, row.value)
    assert f"{len(calls)} of the {len(calls)} calls were taken from" in again.err
    with closing(sqlite3.connect("mlflow.db")) as database:
        assert database.execute("select value from metrics where key = 'fitted.blur_px'").fetchall() == [(row.value,)]
    assert not layout_faults("sasfid-fit-1/index.html")


def test_labels_that_are_asked_of_one_side_alone_are_refused():
    refused(run("fit", "real", *BLUR, "--labels", "files", "--labels", "none", *SIMULATOR), "--labels for both")
    refused(run("fit", "real", *BLUR, "--labels", "none", "--labels", "files", *SIMULATOR), "class is needed")


def test_values_reach_the_program_as_text_and_a_mat_file_is_read():
    code = (
        "import sys, numpy, scipy.io; open('heard', 'w').write(repr(sys.argv[2:]));"
        "scipy.io.savemat(sys.argv[1], {'chips': numpy.random.rayleigh(size=(40, 40, 5))})"
    )
    text = "$(touch x); {seed} 'a b"
    side = Program([sys.executable, "-c", code, "{out}.mat", "{kind}", "f({gain}, {1, 2})"])(
        {"kind": text, "gain": -1.5}, 3, None
    )
    assert Path("heard").read_text() == repr([text, "f(-1.5, {1, 2})"])
    assert side.values.shape == (5, 40, 40)


def test_a_program_may_write_its_own_table_of_classes_and_scenes():
    Path("table.csv").write_text("chip,label,scene\n0,mine,a\n1,rock,a\n2,rock,b\n3,mine,b\n")
    code = "import shutil, sys; [shutil.copy(name, sys.argv[1]) for name in ('real/scene0.npy', 'table.csv')]"
    side = Program([sys.executable, "-c", code, "{out}"], {"labels": "{out}/table.csv"})({}, 0, None)
    assert (side.labels.tolist(), side.scenes.tolist()) == (["mine", "rock", "rock", "mine"], list("aabb"))


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("raise SystemExit('no licence')", "status 1: no licence"),
        ("pass", "without writing anything"),
        ("import sys; open(sys.argv[1] + '/a.npy', 'w').write('x')", r"\{out\}.a\.npy"),
    ],
)
def test_a_failed_call_says_why(code, words):
    with pytest.raises(CallError, match=words):
        Program([sys.executable, "-c", code, "{out}"])({}, 0, None)


def test_an_edit_to_the_code_or_to_the_code_beside_it_makes_another_simulator():
    program, seen = Program(["matlab", "-batch", "simulate({seed}, '{out}')"]), set()
    for name, text in (("simulate.m", "a"), ("simulate.m", "b"), ("helper.m", "c"), ("notes.txt", "d")):
        Path(name).write_text(text)
        seen.add(program.fingerprint)
    assert len(seen) == 3


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("-p", "blur_px", *SIMULATOR), "then ="),
        (("-p", "blur_px=1", *SIMULATOR), "LOW:HIGH"),
        (("-p", "blur_px=1:x", *SIMULATOR), "'x' is not a number"),
        ((*BLUR, *BLUR, *SIMULATOR), "given twice"),
        (("-p", "seed=0:1", *SIMULATOR), "cannot be called seed"),
        ((*BLUR, "--", "simulate", "{blur_px}"), "lacks {out}"),
        ((*BLUR, "--", "simulate", "{blur}", "{out}"), "lacks {blur_px}"),
        ((*BLUR, "--", "./absent", "{blur_px}", "{out}"), "./absent: No such file"),
        ((*BLUR, "--out", "real/fit", *SIMULATOR), "lies inside"),
        ((*BLUR, "--out", ".", *SIMULATOR), "index.html is not from an earlier fit"),
    ],
)
def test_bad_input_is_refused(arguments, words):
    Path("index.html").write_text("mine")
    refused(run("fit", "real", *arguments), words)
