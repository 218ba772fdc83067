"""The side of `benchmarks.sonar` that a Python with openSTB runs. Its arguments are CASE.json POINTS.npz OUT.npz.

It calls the function that openSTB's workers run, so its time leaves out Dask and the store. Its frame has y to
starboard and z down, from the vehicle's depth: a mirror image of ours, which no echo can tell.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import quaternionic
from openstb.simulator.controller.simple_points import ChunkSettings, CommonSettings, point_simulation_chunk
from openstb.simulator.distortion.beampattern import RectangularBeampattern
from openstb.simulator.distortion.doppler import DopplerDistortion
from openstb.simulator.distortion.environmental import AnslieMcColmAttenuation, GeometricSpreading
from openstb.simulator.environment.invariant import InvariantEnvironment
from openstb.simulator.system.signal import HFMChirp, LFMChirp
from openstb.simulator.system.signal_windows import TukeyWindow
from openstb.simulator.system.trajectory import Linear
from openstb.simulator.travel_time.iterative import Iterative
from openstb.simulator.travel_time.stop_and_hop import StopAndHop

case, given = json.loads(Path(sys.argv[1]).read_text()), np.load(sys.argv[2])
points_m, amplitudes = given["points_m"] * [1, 1, -1] + [0, 0, case["altitude_m"]], given["amplitudes"]
carrier_hz, rate_hz, n_samples, frequency = (case[name] for name in ("carrier_hz", "rate_hz", "n_samples", "frequency"))
band_hz = carrier_hz - case["bandwidth_hz"] / 2, carrier_hz + case["bandwidth_hz"] / 2

signal = {"linear": LFMChirp, "hyperbolic": HFMChirp}[case["sweep"]](
    *band_hz, case["pulse_s"], rms_spl=120, rms_after_window=False, window=TukeyWindow(case["taper"])
)
time_s = np.arange(n_samples + int(np.ceil(1.1 * case["pulse_s"] * rate_hz))) / rate_hz  # with its guard band
axis = np.array(case["axis"]) * [1, 1, -1]
turn = quaternionic.array.from_rotation_matrix(np.column_stack([axis, [-1, 0, 0], np.cross(axis, [-1, 0, 0])])).ndarray
tx_beam, rx_beam = (
    RectangularBeampattern(case[f"{side}_width_m"], case["element_height_m"], side == "tx", side == "rx", frequency)
    for side in ("tx", "rx")
)
common = CommonSettings(
    f=carrier_hz + np.fft.fftshift(np.fft.fftfreq(time_s.size, 1 / rate_hz)),
    S=np.fft.fftshift(np.fft.fft(signal.sample(time_s, carrier_hz), norm="forward")),
    signal_frequency_bounds=band_hz,
    baseband_frequency=carrier_hz,
    travel_time=Iterative(20, 1e-10) if case["moving"] else StopAndHop(),
    trajectory=Linear([0.0, 0, 0], [10.0, 0, 0], case["speed_m_s"]),
    environment=InvariantEnvironment(case["salinity_ppt"], case["sound_speed_m_s"], case["temperature_c"]),
    tx_position=np.zeros(3),
    tx_ori=turn,
    emitted_distortion=[DopplerDistortion()] * case["doppler"] + [tx_beam],
    echo_distortion=[GeometricSpreading(1), AnslieMcColmAttenuation(frequency, case["ph"])],
)
# Its Doppler distortion takes one point at a time. Otherwise, small chunks are its fastest.
size, samples, start_s = 1 if case["doppler"] else 25, [], time.process_time()
for offset_m in case["rx_offsets_m"]:
    settings = common, ChunkSettings(0.0, np.array(offset_m), turn, [rx_beam], n_samples / rate_hz)
    chunks = ((0, 0, points_m[at : at + size], amplitudes[at : at + size]) for at in range(0, len(points_m), size))
    spectrum = sum(point_simulation_chunk(chunk, settings) for chunk in chunks)
    samples.append(np.fft.ifft(np.fft.ifftshift(spectrum), norm="forward")[:n_samples])
np.savez(sys.argv[3], samples=samples, cpu_s=time.process_time() - start_s)
