"""The AirSAS beam patterns, as a turntable measured them: about any angle, with noise and the odd gap."""

import re
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d

from sas_fidelity.airsas.characterization import data_rows
from sas_fidelity.airsas.gaps import bridged
from sas_fidelity.airsas.layout import characterization_file
from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError, naming
from sas_fidelity.core.tables import read_table
from sas_fidelity.core.transducers import BeamPattern

FREQUENCIES_HZ = (10e3, 20e3, 30e3)
MOST_ANGLES = 10_000

_GAINS = [f"the gain at {hz / 1e3:g} kHz" for hz in FREQUENCIES_HZ]
_GAP = re.compile(r"|[+-]?(nan|inf)|#?n/?a", re.IGNORECASE)
_NARROWEST_TABLE_DEG = 10  # a whole turn in radians is less
_AVERAGED_DEG = 4  # to each side, so that noise does not pass for a lobe
_NEAR_PEAK_SHARE, _NEAR_PEAK_DB = 0.1, 0.5  # below the peak, whichever is more; the share is of the gain's range
_NOISY_DB, _FINE_STEP_DEG = 0.01, 4.0


def read_pattern(root: Path | str, name: str, notes: list[str] | None = None) -> BeamPattern:
    """Gain by the angle off the axis, with its two sides averaged. `notes` is told of whatever was mended."""
    table = read_table(characterization_file(root, name))
    rows = data_rows(table, 0)
    if len(rows) < 2:
        raise InputError(f"{table.path}: expected rows of an angle and the gains at 10, 20 and 30 kHz")
    if len(rows) > MOST_ANGLES:
        raise InputError(f"{table.path}: {len(rows):,} angles, but the limit is {MOST_ANGLES:,}")
    rows.sort(key=lambda row: table.number(row, 0, "the angle"))
    angles_deg = np.array([table.number(row, 0, "the angle") for row in rows])
    columns = {
        meaning: np.array([np.nan if _GAP.fullmatch(row.cell(n)) else table.number(row, n, meaning) for row in rows])
        for n, meaning in enumerate(_GAINS, 1)
    }
    mended: list[str] = []
    with naming(table.path):
        if np.ptp(angles_deg) < _NARROWEST_TABLE_DEG:
            raise InputError(f"the angles span only {np.ptp(angles_deg):g}; they must be in degrees")
        whole = [bridged(meaning, values, np.isnan(values), mended, angles_deg) for meaning, values in columns.items()]
        gain = _linear_gain(np.array(whole))
        if axis_deg := _axis_deg(angles_deg, gain.mean(axis=0)):
            mended.append(f"the main lobe is at {axis_deg:g} degrees, which is taken as the axis")
    angles_deg, gain = _folded(angles_deg - axis_deg, gain)
    if (noise_db := _noise_db(angles_deg, gain)) > _NOISY_DB:
        gain = _smoothed(angles_deg, gain)
        mended.append(f"noise of {noise_db:.2f} dB from one angle to the next is smoothed out")
    if notes is not None:
        notes += [f"{table.path}: {note}" for note in mended]
    return BeamPattern(angles_deg, np.array(FREQUENCIES_HZ), gain)


def _linear_gain(values: Array) -> Array:
    """The patterns are documented as dB, but their authors use them as linear, so the values decide."""
    low, high = values.min(), values.max()
    if low >= 0 and 0.5 <= high <= 2:
        return values
    if low <= 0 and abs(high) <= 3:
        return np.asarray(10 ** (values / 20))
    raise InputError(
        f"values from {low:g} to {high:g} are neither linear (peak near 1, none negative) nor dB (peak near 0)"
    )


def _off_axis_deg(angles_deg: Array) -> Array:
    return np.asarray(np.abs((angles_deg + 180) % 360 - 180).round(6))


def _axis_deg(angles_deg: Array, gain: Array) -> float:
    """The first of these where the gain is near its peak: 0, an end of a partial table, the centre of the lobe."""
    gain = uniform_filter1d(gain, 1 + 2 * int(angles_deg.size * _AVERAGED_DEG / np.ptp(angles_deg)), mode="mirror")
    near_peak = min(gain.max() - _NEAR_PEAK_SHARE * np.ptp(gain), gain.max() * 10 ** (-_NEAR_PEAK_DB / 20))
    arcs_deg = np.diff(angles_deg, prepend=angles_deg[0]) + np.diff(angles_deg, append=angles_deg[-1])
    lobe = np.maximum(gain - (gain.min() + gain.max()) / 2, 0) * arcs_deg
    centre_deg = np.angle(lobe @ np.exp(1j * np.radians(angles_deg)), deg=True)
    ends_deg = angles_deg[[0, -1]] if np.ptp(angles_deg) < 270 else np.empty(0)
    for axis_deg in (0, *ends_deg, angles_deg[_off_axis_deg(angles_deg - centre_deg).argmin()]):
        if np.interp(axis_deg, angles_deg, gain, period=360) >= near_peak:
            return float(axis_deg)
    raise InputError("there is no single main lobe; give the angles from the transducer's axis")


def _folded(angles_deg: Array, gain: Array) -> tuple[Array, Array]:
    off_axis_deg, entry, count = np.unique(_off_axis_deg(angles_deg), return_inverse=True, return_counts=True)
    return off_axis_deg, np.array([np.bincount(entry, row) / count for row in gain])


def _noise_db(angles_deg: Array, gain: Array) -> float:
    """σ of a finely stepped table. White noise gives fourth differences of median size 0.6745 √70 σ."""
    if angles_deg.size < 10 or np.median(np.diff(angles_deg)) > _FINE_STEP_DEG:
        return 0.0
    return float(np.median(np.abs(np.diff(20 * np.log10(np.maximum(gain, 1e-6)), 4))) / (0.6745 * np.sqrt(70)))


def _smoothed(angles_deg: Array, gain: Array) -> Array:
    """Cross-validated splines through both sides of the axis. The simulator's fast route cannot follow noise."""
    from scipy.interpolate import make_smoothing_spline  # slow to import

    both_deg, entry = np.unique([*-angles_deg, *angles_deg], return_index=True)
    return np.array([make_smoothing_spline(both_deg, np.tile(row, 2)[entry])(angles_deg) for row in gain]).clip(0)
