"""`sasfid airsas fetch`, always against a server on loopback."""

import io
import shutil
import subprocess
import threading
import time
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest
from filelock import FileLock
from hypothesis import HealthCheck, given, settings

from sas_fidelity.airsas import download, fetching
from tests.airsas.figshare_server import Figshare
from tests.cli.command import COMMAND, refused, run, succeeded
from tests.damage import DAMAGE

SIZE = 300_000
SCENES = {
    f"scenes/{name}.h5": np.random.default_rng(seed).bytes(SIZE)
    for seed, name in enumerate(["t0e3_01", "t0e3_02", "t0e4_01", "t1e2_10", "t1e2_2", "t3e1_01", "noise_01"])
}
TABLES = {
    f"characterization data/{name}.csv": name.encode()
    for name in ("acquistionParams", "sensorCoordinates", "speakerPattern", "micPattern", "notes")
}
STUDY = TABLES | {name: data for name, data in SCENES.items() if "t1e2" in name or "t0e3" in name}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            with archive.open(name, "w", force_zip64=True) as member:  # as in any archive past 4 GB
                member.write(data)
    return buffer.getvalue()


ARCHIVES = {
    "README.txt": b"not a zip file",
    "scenes.zip": zipped(SCENES),
    "characterization data.zip": zipped(TABLES | {"characterization data/targetMass.csv": b"unused"}),
}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Figshare(dict(ARCHIVES)) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture(autouse=True)
def pauses_s(monkeypatch):
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=(pauses_s := []).append))
    return pauses_s


@pytest.fixture
def root(tmp_path):
    return tmp_path / "far" / "down" / "airsas"


@pytest.fixture
def arguments(server, root):
    return ["airsas", "fetch", root, "--api-url", f"{server.url}/v2"]


def contents(root):
    paths = (path for path in root.glob("*/*") if path.parent.name != ".download")
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def test_only_the_studys_files_are_downloaded(server, root, arguments):
    server.largest_page = 1
    finished = succeeded(run(*arguments))
    assert contents(root) == STUDY
    assert server.n_sent < 4 * SIZE + 5000
    assert finished.out.startswith("1.20MB to download for 9 files")
    assert "100%" in finished.err
    assert not list(root.glob(".download/*.part"))


def test_other_sets_can_be_chosen(root, arguments):
    succeeded(run(*arguments, "--target", 3, "--environment", 1, "--background-environment", 4))
    assert contents(root).keys() - TABLES == {"scenes/t3e1_01.h5", "scenes/t0e4_01.h5"}
    refused(run(*arguments, "--target", 4), "no t4e2_NN.h5 files")


def test_a_second_run_adds_only_what_is_missing(server, root, arguments):
    succeeded(run(*arguments, "--scenes", 1))
    assert contents(root).keys() - TABLES == {"scenes/t1e2_2.h5", "scenes/t0e3_01.h5"}
    assert "7 more are already there" in succeeded(run(*arguments)).out
    assert contents(root) == STUDY
    assert server.n_sent < 4 * SIZE + 10_000


@pytest.mark.parametrize(("options", "size"), [([], "1.20MB"), (["--whole-archive"], "2.10MB")])
def test_a_dry_run_only_says_the_size(server, root, arguments, options, size):
    assert size in succeeded(run(*arguments, "--dry-run", *options)).out
    assert contents(root) == {}
    assert server.n_sent < 5000


def test_refused_ranges_lead_to_the_whole_archive(server, root, arguments):
    server.ranges = False
    refused(run(*arguments), "refuses range requests", "--whole-archive gets all 2.10MB")
    assert contents(root) == {}
    server.md5 = "0" * 32
    refused(run(*arguments, "--whole-archive"), "scenes.zip", "wrong MD5")
    assert not list(root.glob("*.zip"))
    server.md5 = None
    succeeded(run(*arguments, "--whole-archive"))
    assert contents(root) == STUDY


def test_a_busy_server_is_tried_again_after_longer_pauses(server, root, arguments, pauses_s):
    server.errors = [(503, {}), (202, {}), (500, {}), (429, {"Retry-After": 40})]
    assert "HTTP 503; trying again in 1 s" in succeeded(run(*arguments)).out
    assert pauses_s == [1, 2, 4, 40]
    assert contents(root) == STUDY


def test_a_server_that_stays_down_is_given_up(server, arguments, pauses_s):
    server.errors = [(503, {})] * 99
    refused(run(*arguments), "gave up after 7 tries", "HTTP 503", "run again")
    assert pauses_s == [1, 2, 4, 8, 16, 32]


@pytest.mark.parametrize(
    ("answer", "words"),
    [((404,), "HTTP 404"), ((200, {}, b"<html>Log in</html>"), "not JSON"), ((200, {}, b"{}"), "not figshare's list")],
)
def test_a_lasting_fault_is_not_tried_again(server, arguments, pauses_s, answer, words):
    server.errors = [answer]
    refused(run(*arguments), words)
    assert pauses_s == []


CHALLENGE = (202, {"x-amzn-waf-action": "challenge"})


@pytest.mark.parametrize("options", [[], ["--whole-archive"]])
@pytest.mark.parametrize("answer", [CHALLENGE, (202,), (403,)])
def test_a_screened_download_goes_to_the_apis_own_address(server, root, arguments, pauses_s, answer, options):
    server.screen = {"/files/": answer}
    assert f"changing to {server.url}/v2/file/download/1" in succeeded(run(*arguments, *options)).out
    assert contents(root) == STUDY
    assert pauses_s == [1, 1]  # once for each archive


@pytest.mark.parametrize("paths", [("/files/", "/v2/file/"), ("/v2/articles/",)])
@pytest.mark.parametrize("answer", [CHALLENGE, (202,), (403,)])
def test_a_server_that_wants_a_browser_leads_to_a_download_by_hand(server, root, arguments, answer, paths):
    server.screen = dict.fromkeys(paths, answer)
    finished = refused(
        run(*arguments), f"HTTP {answer[0]}", "in a browser", "figshare.26961892", f"{root} holds 'scenes'"
    )
    assert "run again" not in finished.status


def test_archives_without_notes_serve_all_the_same(server, root, arguments):
    needed = {name: data for name, data in TABLES.items() if "notes" not in name}
    server.files["characterization data.zip"] = zipped(needed)
    succeeded(run(*arguments))
    assert contents(root).keys() == STUDY.keys() - {"characterization data/notes.csv"}


def test_dropped_connections_go_on_where_they_stopped(server, root, arguments, pauses_s):
    server.cut_after = 70_000
    succeeded(run(*arguments))
    assert contents(root) == STUDY
    assert set(pauses_s) == {1}


@pytest.mark.parametrize("options", [[], ["--whole-archive"]])
def test_a_download_killed_half_way_resumes_to_the_same_bytes(server, root, arguments, options):
    server.hang_after = 2 * SIZE - 50_000  # inside the second scene
    with subprocess.Popen([*COMMAND, *arguments, *options], stdout=subprocess.DEVNULL) as process:
        try:
            assert server.hanging.wait(60)
            deadline_s = time.monotonic() + 60
            while not any(part.stat().st_size > SIZE / 2 for part in root.glob(".download/*.part")):
                assert time.monotonic() < deadline_s
                time.sleep(0.01)
        finally:
            process.kill()
    kept = contents(root)
    assert kept.items() < STUDY.items()  # whole files only, and not all
    n_kept = sum(map(len, kept.values())) + sum(part.stat().st_size for part in root.glob(".download/*.part"))
    server.n_sent = 0
    succeeded(run(*arguments, *options))
    assert contents(root) == STUDY
    assert server.n_sent < (7 if options else 4) * SIZE - n_kept + 5000


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_damaged_file_is_discarded(server, root, arguments, method):
    server.files["scenes.zip"] = archive = bytearray(zipped(SCENES, method))
    archive[1000] ^= 1
    refused(run(*arguments), "t0e3_01.h5 arrived damaged")
    assert contents(root).items() < STUDY.items()
    archive[1000] ^= 1
    succeeded(run(*arguments))
    assert contents(root) == STUDY


def test_a_changed_file_is_noticed_and_left_alone(root, arguments):
    succeeded(run(*arguments))
    (path := root / "scenes/t1e2_2.h5").write_bytes(bytes(SIZE))
    refused(run(*arguments), path, "differs from the published file")
    assert path.read_bytes() == bytes(SIZE)


def test_no_name_from_the_server_leaves_the_folder(server, root, arguments, tmp_path):
    names = ["../t1e2_21.h5", "scenes/../../../t1e2_22.h5", r"..\..\t1e2_23.h5", f"{tmp_path}/t1e2_24.h5"]
    strays = {"../other.txt": b"x", "scenes/t1e2_2.h5/../../../x": b"x", "__MACOSX/scenes/._t1e2_2.h5": b"x"}
    server.files["../../up.zip"] = zipped(dict.fromkeys(names, b"scene") | strays)
    for options in ([], ["--whole-archive"]):
        succeeded(run(*arguments, *options))
        assert all(path.is_relative_to(root) for path in tmp_path.rglob("*") if not path.is_dir())
        assert contents(root) == STUDY | {f"scenes/t1e2_{number}.h5": b"scene" for number in range(21, 25)}


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"characterization data.zip": zipped({})}, "hold no acquistionParams.csv"),
        ({"scenes.zip": b"<html>" * 9}, "not a zip file"),
        ({"more.zip": zipped({"old/t1e2_2.h5": b"other"})}, "two different files named t1e2_2.h5"),
    ],
)
def test_a_surprise_in_the_archives_is_named(server, arguments, files, words):
    server.files |= files
    refused(run(*arguments), words)


def test_a_full_disk_is_noticed_first(root, arguments, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=SIZE))
    refused(run(*arguments), "only 300kB are free")
    assert contents(root) == {}


def test_a_file_that_unpacks_past_the_limit_is_not_downloaded(server, root, arguments):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t1e2_3.h5", b"scene")
        archive.getinfo("t1e2_3.h5").file_size = fetching.MOST_UNPACKED_BYTES + 1
    server.files["more.zip"] = buffer.getvalue()
    refused(run(*arguments), "t1e2_3.h5", "the limit is 8 GiB")
    assert contents(root) == {}


@given(damage=DAMAGE)
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_a_damaged_archive_gives_the_right_files_or_one_line(server, root, arguments, damage):
    members = TABLES | {"scenes/t1e2_1.h5": b"target" * 9, "scenes/t0e3_1.h5": b"background" * 9}
    server.files = {"all.zip": damage.done_to(zipped(members))}
    shutil.rmtree(root, ignore_errors=True)
    finished = run(*arguments)
    if finished.status == 0:
        assert members.items() - contents(root).items() <= {("characterization data/notes.csv", b"notes")}
        assert contents(root).items() <= members.items()
    else:
        refused(finished)
        assert contents(root).items() < members.items()


def test_one_fetch_writes_at_a_time(root, arguments):
    (root / ".download").mkdir(parents=True)
    with FileLock(root / ".download" / "lock"):
        refused(run(*arguments), "another fetch")
