"""The command on machines unlike a developer's: narrow encodings, little memory, nowhere to write."""

import io
import shutil
import subprocess
import sys

import numpy as np
import pytest

from sas_fidelity.cli.main import app
from sas_fidelity.core.errors import InputError, one_line_errors
from tests.classifier.made_up import speckle
from tests.cli.command import COMMAND
from tests.stages.studies import ROOT, environment, one_line, run

SCORE = ("score", "measured.npy", "simulated.npy", "--networks", "K", "--groups", "none")
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}


@pytest.fixture
def chips(tmp_path):
    for blur, side in enumerate(("measured", "simulated"), 1):
        np.save(tmp_path / f"{side}.npy", speckle(blur, 32, (96, 96), blur))
    return tmp_path


def narrow_output(monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), encoding, write_through=True))
    return written


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [("ascii", r"alpha <= 0.5 +/- 0.1 \xe9\u6d77"), ("cp1252", r"alpha <= 0.5 ± 0.1 é\u6d77"), ("utf-8", None)],
)
def test_what_an_encoding_lacks_is_spelled_out(monkeypatch, encoding, expected):
    written, text = narrow_output(monkeypatch, encoding), "α ≤ 0.5 ± 0.1 é海"
    with one_line_errors():
        print(text, "\udcff", end="")  # the last is from a file name that is not UTF-8
    assert written.getvalue().decode(encoding) == rf"{expected or text} \udcff"


@pytest.mark.parametrize("command", [command.callback.__name__ for command in app.registered_commands])
def test_every_help_prints_in_cp1252(monkeypatch, command):
    if command == "bench":  # a program of its own
        assert b"--yardsticks" in subprocess.check_output(
            [*COMMAND, command, "--help"], env=environment(PYTHONIOENCODING="cp1252")
        )
        return
    written = narrow_output(monkeypatch, "cp1252")
    with pytest.raises(SystemExit, match="0"), one_line_errors():
        app([command, "--help"])
    assert b"Options" in written.getvalue()


@pytest.mark.long
@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_score_prints_and_saves_in_any_encoding_and_locale(chips, encoding):
    variables = environment(PYTHONIOENCODING=encoding, **ASCII_LOCALE)
    assert b"AUC" in subprocess.check_output([*COMMAND, *SCORE, "--track", "--out", "out"], cwd=chips, env=variables)
    assert "α" in (chips / "out/index.html").read_text("utf-8")


def raised_during(outer, inner):
    outer.__context__ = inner
    return outer


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        ImportError("libtorch_cpu.so: failed to map segment from shared object"),
        raised_during(OSError("Could not find/load 'libllvmlite.so'"), OSError("cannot map zero-fill pages")),
        RuntimeError("can't start new thread"),
        OSError("[WinError 1455] The paging file is too small for this operation to complete"),
    ],
)
def test_too_little_memory_is_one_line_however_a_library_says_it(error):
    with pytest.raises(SystemExit, match=r"^error: out of memory; use a smaller input"), one_line_errors():
        raise error


def test_a_tensor_that_cannot_be_allocated_is_one_line_and_other_faults_are_not_hidden():
    import torch

    with pytest.raises(SystemExit, match="out of memory"), one_line_errors():
        torch.empty(2**58)
    with pytest.raises(RuntimeError, match="negative"), one_line_errors():
        torch.empty(-1)
    with pytest.raises(SystemExit, match=r"chips\.npy: too large"), one_line_errors():
        raise raised_during(InputError("chips.npy: too large"), MemoryError())


@pytest.mark.long
def test_too_little_memory_to_load_torch_is_one_line(chips):
    capped = ("sh", "-c", 'ulimit -v 600000 && exec "$@"', "-")
    assert "out of memory" in one_line(run(chips, *capped, *COMMAND, *SCORE, check=False, OPENBLAS_NUM_THREADS="1"))


@pytest.mark.long
def test_a_read_only_install_with_no_home_works(chips):
    """A file stands where each cache folder would be made, which stops even root."""
    package = shutil.copytree(ROOT / "src", chips / "install", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [path.parent for path in package.rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "NUMBA_CACHE_DIR"), "/dev/null/none")
    for command in (("simulate", "a.h5", "--example"), ("beamform", "a.pings.h5"), (*SCORE, "--track")):
        assert "Traceback" not in run(chips, *COMMAND, *command, PYTHONPATH=str(package), **nowhere)
    assert not list(package.rglob("*.nbi"))


def test_stages_that_simulate_load_no_torch_and_finufft_waits_for_its_sum():
    """On macOS the two clash."""
    code = "import sys, sas_fidelity.stages.simulate\n"
    code += "sys.exit('finufft' in sys.modules or 'torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
