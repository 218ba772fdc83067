"""What a copy of the AirSAS data set holds, and everything in it that would stop a study."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sas_fidelity.airsas import layout
from sas_fidelity.airsas.characterization import read_home_positions, read_waveform
from sas_fidelity.airsas.patterns import read_pattern
from sas_fidelity.airsas.recordings import read_airsas_sonar, read_scene
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.core.tables import read_table

_ANY_SET = re.compile(r"t(\d)e(\d)", re.IGNORECASE)
_MOST_NOTES = 100


@dataclass(frozen=True)
class Survey:
    facts: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    sound_scenes: list[Path] = field(default_factory=list)

    @contextmanager
    def noting_problems(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.problems.append(str(error))


def survey(root: Path, sets: Sequence[tuple[int, int]], channel: int) -> Survey:
    """List every set of scenes, and read one channel of each file of `sets`, going on past bad files."""
    found = Survey()
    for (target, environment), paths in layout.scene_sets(root).items():
        words = f"{layout.TARGETS.get(target, 'unknown')}, {layout.ENVIRONMENTS.get(environment, 'unknown')}"
        n_gb = sum(path.stat().st_size for path in paths if path.is_file()) / 1e9
        found.facts.append(f"t{target}e{environment} ({words}): {len(paths)} scenes, {n_gb:.2f} GB")

    with found.noting_problems():
        read_waveform(root)
    with found.noting_problems():
        read_home_positions(root, channel)
    scenes_can_be_read = not found.problems
    for name in (layout.TX_PATTERN, layout.RX_PATTERN):
        with found.noting_problems():
            read_pattern(root, name)
    tables_are_sound = not found.problems

    paths = []
    for target, environment in sets:
        with found.noting_problems():
            paths += layout.scene_files(root, target, environment)
    for path in paths if scenes_can_be_read else []:
        with found.noting_problems():
            silent = np.ptp(read_scene(root, path, channel).pings.samples, axis=1) == 0
            if silent.any():
                raise InputError(f"{path}: {silent.sum()} of the {silent.size} pings of channel {channel} are silent")
            found.sound_scenes.append(path)
    if tables_are_sound and found.sound_scenes:
        with found.noting_problems():
            mended: list[str] = []
            sonar = read_airsas_sonar(root, found.sound_scenes, channel, tilt_deg=0, say=mended.append)
            found.facts.extend(_describe(sonar) + [f"Mended: {note}" for note in mended])
    found.facts.extend(_authors_notes(root, sets))
    return found


def _authors_notes(root: Path, sets: Sequence[tuple[int, int]]) -> list[str]:
    """Their layout is not published, so every row is shown but those that name other sets only."""
    try:
        table = read_table(layout.characterization_file(root, layout.NOTES), keep_single_cells=True)
    except InputError as error:
        return [f"The authors' notes on anomalies cannot be shown: {error}"]
    notes = []
    for row in table.rows:
        text = ", ".join(filter(None, row.cells))
        named = {(int(target), int(environment)) for target, environment in _ANY_SET.findall(text)}
        if not named or named & set(sets):
            notes.append(f"Authors' note: {text}")
    more = [f"{len(notes) - _MOST_NOTES} more notes are in {table.path}"] if len(notes) > _MOST_NOTES else []
    return notes[:_MOST_NOTES] + more


def _describe(sonar: Sonar) -> list[str]:
    assert sonar.rail
    rail, (low_khz, high_khz) = sonar.rail, np.divide(sonar.band_hz, 1e3)
    return [
        f"Track: {sonar.n_pings} pings, {1e3 * rail.step_m:.3f} mm apart, from x = {sonar.tx_m[0, 0]:.3f} m, "
        f"{sonar.tx_m[0, 2]:.3f} m above the interface",
        f"Pings: {sonar.n_samples} samples at {sonar.sample_rate_hz / 1e3:g} kHz; "
        f"a {1e3 * sonar.pulse.size / sonar.sample_rate_hz:g} ms pulse over {low_khz:g} to {high_khz:g} kHz",
        f"Air: {rail.temperature_c:.1f} C, {rail.humidity_percent:.0f} % humidity, {sonar.sound_speed_m_s[0]:.1f} m/s",
        f"From ping to ping: {1e3 * sonar.position_error_m:.3f} mm in position, "
        f"{sonar.sound_speed_error_m_s:.3f} m/s in sound speed",
    ]
