"""Point scatterers with the sonar that looks at them, and their file."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sas_fidelity.core.checks import Array, finite_array, has_rows, positive_count
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.hdf5 import Fields, reading, write_file
from sas_fidelity.core.pings import MOST_PINGS
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.core.transducers import OMNIDIRECTIONAL, Transducer, pattern_in

MOST_POINTS = 100_000_000
MOST_ECHOES = 10**11  # points times pings
_REQUIRED = ("tx_m", "rx_m", "pulse", "sample_rate_hz", "n_samples", "sound_speed_m_s")
_OPTIONAL = ("carrier_hz", "start_s", "velocity_m_s", "noise_rms")  # since version 2
_OF_TRANSDUCERS = tuple(f"{side}_{part}" for side in ("tx", "rx") for part in ("pattern", "axis", "along"))
_ABSORPTION_ENTRIES = 257


@dataclass(frozen=True, eq=False)
class PointScene:
    """points_m (points, 3) and their real or complex amplitudes, (points,) or (pings, points)."""

    points_m: Array
    amplitudes: Array
    sonar: Sonar
    source: str = "user"

    def __post_init__(self) -> None:
        vars(self)["points_m"] = finite_array("points_m", self.points_m, ("points", 3))
        shape = (self.sonar.n_pings, len(self.points_m)) if has_rows(self.amplitudes) else (len(self.points_m),)
        vars(self)["amplitudes"] = finite_array("amplitudes", self.amplitudes, shape, real=False)


def write_point_scene(path: Path | str, scene: PointScene) -> None:
    """The file holds neither the sonar's errors nor `doppler`."""
    sonar = scene.sonar
    fields = {"points_m": scene.points_m, "amplitudes": scene.amplitudes, "source": scene.source}
    fields |= {name: getattr(sonar, name) for name in (*_REQUIRED, "absorption_db_m")}
    later = {name: getattr(sonar, name) for name in _OPTIONAL if np.any(getattr(sonar, name))}
    if callable(sonar.absorption_db_m):
        frequencies_hz = sonar.carrier_hz + sonar.sample_rate_hz * np.linspace(-0.5, 0.5, _ABSORPTION_ENTRIES)
        frequencies_hz = frequencies_hz[frequencies_hz >= 0]
        later |= {"absorption_hz": frequencies_hz, "absorption_db_m": sonar.absorption_db_m(frequencies_hz)}
    for side, transducer in (("tx", sonar.transmitter), ("rx", sonar.receiver)):
        if transducer is not OMNIDIRECTIONAL:
            fields |= {f"{side}_pattern": transducer.pattern.stored, f"{side}_axis": transducer.axis}
        if transducer.pattern.rectangle:
            later[f"{side}_along"] = transducer.along
    write_file(path, "scene", fields | later, version=2 if later or scene.amplitudes.ndim > 1 else 1)


def read_point_scene(path: Path | str, sonar: Sonar | None = None) -> PointScene:
    """With a sonar given, the file holds only its points."""
    with reading(path, "scene") as file:
        of_sonar = (*_REQUIRED, "absorption_db_m", "absorption_hz", *_OPTIONAL, *_OF_TRANSDUCERS)
        file.refuse_others(["points_m", "amplitudes", *of_sonar])
        if sonar and (own := [name for name in of_sonar if name in file]):
            raise InputError(f"it has a sonar of its own ({own[0]}), so it cannot take a preset")
        echoes = file.count_places("points_m", "points", MOST_POINTS)
        echoes *= sonar.n_pings if sonar else file.count_places("tx_m", "pings", MOST_PINGS)
        if echoes > MOST_ECHOES:
            raise InputError(
                f"points_m and tx_m make {echoes:,} echoes, but the limit is {MOST_ECHOES:,}: split the scene"
            )
        sonar, points_m, amplitudes = sonar or _read_sonar(file), file.rows("points_m"), file.vector("amplitudes")
        if len(points_m) == 1 < amplitudes.size == sonar.n_pings:
            amplitudes = amplitudes.reshape(-1, 1)
        return PointScene(points_m, amplitudes, sonar, file.text("source", "user"))


def _read_sonar(file: Fields) -> Sonar:
    return Sonar(
        tx_m=file.rows("tx_m"),
        rx_m=file.rows("rx_m"),
        sound_speed_m_s=file.squeezed("sound_speed_m_s"),
        pulse=file.vector("pulse"),
        sample_rate_hz=file.number("sample_rate_hz"),
        n_samples=positive_count("n_samples", file.number("n_samples")),
        transmitter=_read_transducer(file, "tx"),
        receiver=_read_transducer(file, "rx"),
        absorption_db_m=_read_absorption(file),
        **file.optional(*_OPTIONAL),
    )


def _read_absorption(file: Fields) -> float | Callable[[Array], Array]:
    if "absorption_hz" not in file:
        return file.number("absorption_db_m") if "absorption_db_m" in file else 0.0
    at_hz = finite_array("absorption_hz", file.vector("absorption_hz"), ("frequencies",))
    if at_hz.size == 0 or (np.diff(at_hz) <= 0).any():
        raise InputError("absorption_hz must ascend")
    loss_db_m = finite_array("absorption_db_m", file.vector("absorption_db_m"), at_hz.shape)
    return lambda frequencies_hz: np.interp(frequencies_hz, at_hz, loss_db_m)


def _read_transducer(file: Fields, side: str) -> Transducer:
    pattern, axis, along = f"{side}_pattern", f"{side}_axis", f"{side}_along"
    if (pattern in file) != (axis in file) or (along in file and pattern not in file):
        raise InputError(f"{pattern} and {axis} must be given together")
    if pattern not in file:
        return OMNIDIRECTIONAL
    return Transducer(pattern_in(file, pattern), *file.optional(axis, along).values())
