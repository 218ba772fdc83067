import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def circular_airsas():
    """The folder of real circular-scan pings, which the project may not redistribute."""
    folder = os.environ.get("SASFID_CIRCULAR_AIRSAS", "")
    if not (Path(folder) / "cutout_20k.npz").is_file():
        pytest.skip("set SASFID_CIRCULAR_AIRSAS to the folder that holds cutout_20k.npz")
    return Path(folder)


@pytest.fixture(scope="session")
def sassed():
    """The folder of real seabed pictures, which the project does not hold."""
    folder = os.environ.get("SASFID_SASSED", "")
    if not (Path(folder) / "snippet_00.png").is_file():
        pytest.skip("set SASFID_SASSED to the folder that holds snippet_00.png")
    return Path(folder)
