"""Point scatterers with the sonar that looks at them, and their file."""

from dataclasses import dataclass
from pathlib import Path

from sas_fidelity.core.checks import Array, finite_array, positive_count
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.hdf5 import Fields, reading, write_file
from sas_fidelity.core.pings import MOST_PINGS
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.core.transducers import OMNIDIRECTIONAL, Transducer, pattern_in

MOST_POINTS = 100_000_000
MOST_ECHOES = 10**11  # points times pings
_SONAR_FIELDS = ("tx_m", "rx_m", "pulse", "sample_rate_hz", "n_samples", "sound_speed_m_s", "absorption_db_m")


@dataclass(frozen=True, eq=False)
class PointScene:
    """points_m (points, 3) and their real or complex amplitudes (points,)."""

    points_m: Array
    amplitudes: Array
    sonar: Sonar
    source: str = "user"

    def __post_init__(self) -> None:
        vars(self)["points_m"] = finite_array("points_m", self.points_m, ("points", 3))
        vars(self)["amplitudes"] = finite_array("amplitudes", self.amplitudes, (len(self.points_m),), real=False)


def write_point_scene(path: Path | str, scene: PointScene) -> None:
    fields = {"points_m": scene.points_m, "amplitudes": scene.amplitudes, "source": scene.source}
    fields |= {name: getattr(scene.sonar, name) for name in _SONAR_FIELDS}
    for side, transducer in (("tx", scene.sonar.transmitter), ("rx", scene.sonar.receiver)):
        if transducer is not OMNIDIRECTIONAL:
            fields |= {f"{side}_pattern": transducer.pattern.stored, f"{side}_axis": transducer.axis}
    write_file(path, "scene", fields)


def read_point_scene(path: Path | str) -> PointScene:
    with reading(path, "scene") as file:
        file.refuse_others(["points_m", "amplitudes", *_SONAR_FIELDS, "tx_pattern", "tx_axis", "rx_pattern", "rx_axis"])
        echoes = file.count_places("points_m", "points", MOST_POINTS) * file.count_places("tx_m", "pings", MOST_PINGS)
        if echoes > MOST_ECHOES:
            raise InputError(
                f"points_m and tx_m make {echoes:,} echoes, but the limit is {MOST_ECHOES:,}: split the scene"
            )
        sonar = Sonar(
            tx_m=file.rows("tx_m"),
            rx_m=file.rows("rx_m"),
            sound_speed_m_s=file.squeezed("sound_speed_m_s"),
            pulse=file.vector("pulse"),
            sample_rate_hz=file.number("sample_rate_hz"),
            n_samples=positive_count("n_samples", file.number("n_samples")),
            transmitter=_read_transducer(file, "tx"),
            receiver=_read_transducer(file, "rx"),
            absorption_db_m=file.number("absorption_db_m") if "absorption_db_m" in file else 0.0,
        )
        return PointScene(file.rows("points_m"), file.vector("amplitudes"), sonar, file.text("source", "user"))


def _read_transducer(file: Fields, side: str) -> Transducer:
    pattern, axis = f"{side}_pattern", f"{side}_axis"
    if (pattern in file) != (axis in file):
        raise InputError(f"{pattern} and {axis} must be given together")
    return Transducer(pattern_in(file, pattern), file.squeezed(axis)) if pattern in file else OMNIDIRECTIONAL
