import re
from dataclasses import replace

import numpy as np
import pytest

import sas_fidelity as sf
from examples import circular_airsas as example
from tests.measures import error_db


@pytest.fixture(scope="module")
def image_after(circular_airsas):
    """Our image of the real pings after a step that removes static echoes, and the authors' image."""
    raw, replica = example.read_scan(circular_airsas)
    reference, x_m, y_m, mask = example.load(circular_airsas / "reference_20k.npz", "image", "x", "y", "mask")

    def form(step):
        pings = sf.compress(replace(raw, samples=step(raw.samples)), replica)
        return mask * sf.beamform(pings, x_m=x_m, y_m=y_m), reference

    return form


def test_real_pings_give_their_authors_image(image_after):
    image, reference = image_after(example.without_static_echoes)
    assert example.coherence(image, reference) > 0.9999
    # The authors' circular transform weighs 0 Hz by half of what a linear one does, which adds a constant.
    inside = reference != 0
    ours, theirs = image[inside], reference[inside]
    assert error_db(ours - ours.mean(), theirs - theirs.mean()) < -40  # so level and phase agree too


def test_subtracting_the_mean_ping_gives_the_known_lower_coherence(image_after):
    image, reference = image_after(lambda samples: samples - samples.mean(axis=0))
    assert example.coherence(image, reference) == pytest.approx(0.971, abs=0.001)


def test_the_example_tells_the_twin_apart_but_not_the_control(circular_airsas, tmp_path, monkeypatch, capsys):
    folder = circular_airsas.resolve()
    monkeypatch.chdir(tmp_path)
    example.main([str(folder), "--networks", "L"])
    printed = capsys.readouterr().out
    assert float(re.search(r"authors' image: (\S+)", printed)[1]) > 0.999
    rows = np.array(re.findall(r"^ *L +\d+ +\d+ +(\S+) +(\S+)", printed, re.MULTILINE), float)
    (twin_auc, twin_alpha), (cleaning_auc, _), (control_auc, _) = rows
    assert twin_auc > max(0.8, cleaning_auc)
    assert twin_alpha == pytest.approx(sf.alpha(twin_auc), abs=0.01)
    assert 0.3 < control_auc < 0.7
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("content", [None, b"", b"PK\x03\x04 cut short"])
def test_a_missing_or_broken_file_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "cutout_20k.npz").write_bytes(content)
    with pytest.raises(SystemExit, match=r"cutout_20k\.npz: cannot read"):
        example.main([str(tmp_path)])
