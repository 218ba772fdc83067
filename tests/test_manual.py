"""The manual's commands, in blocks and in the text, run in a finished small study; and its links."""

import os
import re
import shutil
import socket
import sys
import threading

import numpy as np
import pytest
from scipy.io import savemat

from benchmarks.mines import Mines, draw
from tests.airsas.airsas_writer import write_data_set
from tests.airsas.figshare_server import Figshare
from tests.classifier.made_up import speckle
from tests.cli.test_airsas_fetch import zipped
from tests.stages.studies import ROOT, commit, new_study, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# The download comes from a server of the test's own, and MLflow's pages are ended once they answer. Make takes this
# environment as set up, and its tests are only collected, because this is one of them.
PRELUDE = """
set -e
sasfid() {
    case "$1 $2" in
        "airsas fetch") command sasfid "$@" --api-url "$FIGSHARE" ;;
        ui*) served sasfid "$@" ;;
        *) command sasfid "$@" ;;
    esac
}
served() {
    setsid "$@" &
    curl --silent --fail --noproxy '*' --retry 120 --retry-delay 1 --retry-connrefused "127.0.0.1:$MLFLOW_PORT/health"
    kill -- -$!
    wait $! || true
}
make() {
    set -- make --file "$CHECKOUT/Makefile" --old-file .venv/.study --old-file .venv/.test "$@"
    case "${!#}" in
        ui) served "$@" ;;
        study | try) command "$@" ;;
        *) PYTEST_ADDOPTS=--collect-only command "$@" --directory "$CHECKOUT" ;;
    esac
}
"""
IN_TEXT = re.compile(r"`((?:sasfid|dvc|make|mlflow|pip|pytest|python) [^`]+)`")
ONLY_NAMED = ("sasfid score", "sasfid simulate", "sasfid beamform", "sasfid airsas fetch", "dvc get", "dvc pull")
ONLY_NAMED += ("sasfid generate", "sasfid compare", "sasfid fit", "sasfid transfer")
FEW_TRIALS = "python -c 'import runpy, benchmarks.calibration.driver as d; d.TRIALS = d.POWER_TRIALS = 2; {}' {}".format
FILLED_IN = {name: f"{name} --help" for name in ONLY_NAMED} | {
    "pip install .": 'pip install --dry-run --no-deps --no-index --no-build-isolation "$CHECKOUT"',
    "sasfid simulate --example": "sasfid simulate --example two.h5 --out first.h5",
    "sasfid simulate --preset": "sasfid simulate sea.h5 --example --preset water-300khz",
    "sasfid init --small": "sasfid init --small ../another",
    "python -m benchmarks.diagnosis --folder SASSED": "python -m benchmarks.diagnosis --folder SASSED --help",
    "sasfid score --track": "sasfid score measured simulated --networks K --track",
    "sasfid score MEASURED SIMULATED --tune 20": "sasfid score measured simulated --networks K --tune 20",
    "dvc exp run -S tuning.trials=20": "dvc exp run -S tuning.trials=20 -S 'tuning.conditions=[targets]'",
    "sasfid bench calibration": "sasfid bench calibration --trials 2",
    "python -m benchmarks.calibration PART": FEW_TRIALS('runpy.run_module("benchmarks.calibration")', "starts"),
}
# These take many minutes, so they are only looked up.
FILLED_IN |= {
    f"sasfid bench {part}": f"python -c 'from benchmarks.driver import PARTS; PARTS[\"{part}\"]'"
    for part in ("scenes", "generating", "scoring", "scaling")
}
FILLED_IN |= {f"python -m benchmarks.{name} PART": f"python -m benchmarks.{name} --help" for name in ("classes", "gap")}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_every_block_says_what_it_is(page):
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert heading in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], heading
    assert set(re.findall(r"^```(.*)", page.read_text(), re.M)[::2]) <= {"sh", "python", "text", "yaml", "matlab"}


def test_the_readme_lists_every_page():
    table = PAGES[0].read_text().partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in table] == []


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = new_study(tmp_path_factory.mktemp("manual") / "study")
    run(folder, "dvc", "repro")
    for name in ("examples", "benchmarks"):
        (folder / name).symlink_to(ROOT / name)
    (folder / "docs").mkdir()
    shutil.copy(ROOT / "docs/make_api.py", folder / "docs")  # so that it writes here, and not in the checkout
    for side, blur in (("measured", 1), ("simulated", 2), ("other", 3)):
        for scene in range(12):
            (folder / side).mkdir(exist_ok=True)
            np.save(folder / side / f"scene{scene}.npy", speckle(100 * blur + scene, 4, (96, 96), blur))
    for seed, side in enumerate(("survey", "synthetic")):
        drawn = draw(Mines(), seed, scenes=12)
        for label, scene in set(zip(drawn.labels, drawn.scenes, strict=True)):
            (folder / side / label).mkdir(parents=True, exist_ok=True)
            np.save(folder / side / label / scene, drawn.chips[(drawn.labels == label) & (drawn.scenes == scene)])
    savemat(folder / "sea.mat", {"chips": speckle(0, 32, (96, 96)).transpose(1, 2, 0)})
    np.save(folder / "model.npy", speckle(1, 32, (96, 96), 2))
    commit(folder)
    return folder


@pytest.fixture(scope="module")
def figshare(tmp_path_factory):
    root = write_data_set(tmp_path_factory.mktemp("airsas"))
    files = {path.relative_to(root).as_posix(): path.read_bytes() for path in root.glob("*/*")}
    with Figshare({"airsas.zip": zipped(files)}) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"{server.url}/v2"
        server.shutdown()


@pytest.fixture
def folder(study, tmp_path):
    return shutil.copytree(study, tmp_path / "study", symlinks=True)


@pytest.fixture
def shell(folder, figshare, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    variables = {"FIGSHARE": figshare, "CHECKOUT": str(ROOT), "MLFLOW_PORT": port, "HOME": str(tmp_path)}
    variables |= {"no_proxy": "127.0.0.1", "MLFLOW_DISABLE_TELEMETRY": "true"}
    return lambda script: run(folder, "bash", "-c", PRELUDE + script, **variables)


@pytest.mark.long
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.name != "tutorial.md" and (blocks(page, "sh") or blocks(page, "python"))],
    ids=lambda page: page.name,
)  # the tutorial has a test of its own
def test_the_pages_blocks_run(page, folder, shell, request):
    for block in blocks(page, "sh"):
        block = block.replace("chips/background-512", "chips/background-128")  # the small study's highest
        if "FOLDER" in block:
            block = block.replace("FOLDER", os.fspath(request.getfixturevalue("circular_airsas")))
        if "SASSED" in block:
            block = block.replace("SASSED", os.fspath(request.getfixturevalue("sassed")))
        shell(block)
    run(folder, sys.executable, "-c", "\n".join(blocks(page, "python")))


@pytest.mark.long
def test_the_commands_in_the_text_run(shell):
    for command in dict.fromkeys(command for page in PAGES for command in IN_TEXT.findall(page.read_text())):
        in_checkout = 'cd "$CHECKOUT"; PYTEST_ADDOPTS=--collect-only ' * command.startswith("pytest")
        shell(in_checkout + FILLED_IN.get(command, " ".join(command.split())))
