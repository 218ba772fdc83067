"""Made-up chips of mines, rocks and bare seabed, whose every fault is known. Range grows with y."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import fft, special

from sas_fidelity.core.checks import Array

SIDE_PX = 80
CLASSES = ("mine", "rock", "seabed", "mine", "rock", "seabed")  # of each scene's chips
_Y, _X = np.indices((SIDE_PX, SIDE_PX), np.float32)
_FY, _FX = np.meshgrid(*[fft.fftfreq(SIDE_PX).astype(np.float32)] * 2, indexing="ij")


@dataclass(frozen=True)
class Mines:
    """The defaults play the measurements. With one seed, the chips change smoothly with every number."""

    resolution_px: float = 0.9  # deviation of the point response
    along_stretch: float = 1.0  # of that, along track
    spikiness_db: float = 0.0  # deviation of each scatterer's own level
    noise_db: float = -24.0  # over the seabed
    texture_db: float = 2.0
    texture_px: float = 4.0
    ripple_db: float = 1.5
    ripple_px: float = 11.0
    crest_rad: float = 0.0  # the crests' mean direction, from along track
    highlight_db: float = 12.0
    shadow_db: float = -15.0
    shadow_length: float = 1.0  # this and the rest are factors
    mine_length: float = 1.0
    mine_width: float = 1.0
    rock_roughness: float = 1.0
    turning: float = 1.0  # of the range of headings
    variety: float = 1.0  # of the differences between scenes


class Drawn(NamedTuple):
    chips: Array  # (chips, y, x), complex
    labels: Array
    scenes: Array


def draw(model: Mines, seed: int, scenes: int = 24, classes: tuple[str, ...] = CLASSES) -> Drawn:
    chips = []
    for scene in range(scenes):
        rng = np.random.default_rng([seed, scene])
        sharpness, roughness, rippling, crest_rad = np.array([0.05, 0.2, 0.4, 0.5]) * model.variety * rng.normal(size=4)
        own = replace(
            model,
            resolution_px=model.resolution_px * float(np.exp(sharpness)),
            texture_db=model.texture_db * float(np.exp(roughness)),
            ripple_db=model.ripple_db * float(np.exp(rippling)),
        )
        chips += [_chip(own, label, model.crest_rad + float(crest_rad), rng) for label in classes]
    names = [f"{seed}-{scene}" for scene in range(scenes)]
    return Drawn(np.array(chips, np.complex64), np.tile(classes, scenes), np.repeat(names, len(classes)))


def _chip(model: Mines, label: str, crest_rad: float, rng: np.random.Generator) -> Array:
    patches, bends, spikes = rng.standard_normal((3, SIDE_PX, SIDE_PX), np.float32)
    scatterers, noise = rng.standard_normal((2, SIDE_PX, SIDE_PX, 2), np.float32).view(np.complex64)[..., 0]
    across_px = _Y * float(np.cos(crest_rad)) + _X * float(np.sin(crest_rad))
    ripples = np.sin(2 * np.pi * (across_px - SIDE_PX / 2) / model.ripple_px + 1.5 * _field(bends, 9))
    level_db = model.texture_db * _field(patches, model.texture_px) + model.ripple_db * ripples

    body = _body(model, label, rng)
    behind_px = _Y - np.where(body.max(0) > 0.02, (body * _Y).sum(0) / (body.sum(0) + 1e-9), SIDE_PX)
    length_px = model.shadow_length * rng.uniform(18, 28)
    shadow = body.max(0) * special.expit(2 * behind_px) * special.expit(length_px - behind_px)
    level_db += shadow * (model.shadow_db - level_db)
    level_db += body * (model.highlight_db + 1.5 * rng.normal() - level_db)

    echoes = np.exp((level_db + model.spikiness_db * spikes) * 0.11513) * scatterers
    echoes += 10 ** (model.noise_db / 20) * noise
    return _blurred(echoes, model.resolution_px, model.resolution_px * model.along_stretch)


def _body(model: Mines, label: str, rng: np.random.Generator) -> Array:
    """The share (y, x) of each pixel that the object covers."""
    y_px, x_px, heading_rad, radius_px = rng.uniform([22, 35, -0.7, 5.5], [30, 45, 0.7, 9.5]).tolist()
    lobes = rng.normal(size=(3, 2)).tolist()
    place_px = (_X - x_px + 1j * (_Y - y_px)) * complex(np.exp(-1j * model.turning * heading_rad))
    if label == "mine":
        inside_px = np.minimum(12 * model.mine_length - abs(place_px.real), 3 * model.mine_width - abs(place_px.imag))
    elif label == "rock":
        angle_rad = np.angle(place_px)
        outline = sum(a * np.cos(n * angle_rad) + b * np.sin(n * angle_rad) for n, (a, b) in enumerate(lobes, 2))
        inside_px = radius_px * (1 + 0.12 * model.rock_roughness * outline) - abs(place_px)
    else:
        return np.zeros_like(_Y)
    return np.asarray(special.expit(3 * inside_px))


def _blurred(image: Array, y_px: float, x_px: float) -> Array:
    return np.asarray(fft.ifft2(fft.fft2(image) * np.exp(-2 * np.pi**2 * ((y_px * _FY) ** 2 + (x_px * _FX) ** 2))))


def _field(white: Array, length_px: float) -> Array:
    smooth = _blurred(white, length_px, length_px).real
    return np.asarray(smooth / smooth.std())


# Each is plain to see. `faulty` scales it.
FAULTS: dict[str, tuple[str, dict[str, float]]] = {
    "too sharp": ("speckle", {"resolution_px": 0.65}),
    "blurred along track": ("speckle", {"along_stretch": 1.4}),
    "spiky": ("speckle", {"spikiness_db": 6.0}),
    "noisy": ("speckle", {"noise_db": -8.0}),
    "no texture": ("texture", {"texture_db": 0.0}),
    "coarse texture": ("texture", {"texture_px": 9.0}),
    "strong ripples": ("texture", {"ripple_db": 4.5}),
    "long ripples": ("texture", {"ripple_px": 22.0}),
    "pale shadows": ("shadow", {"shadow_db": -4.0}),
    "long shadows": ("shadow", {"shadow_length": 1.7}),
    "short shadows": ("shadow", {"shadow_length": 0.4}),
    "bright highlights": ("shape", {"highlight_db": 20.0}),
    "short mines": ("shape", {"mine_length": 0.5}),
    "wide mines": ("shape", {"mine_width": 2.0}),
    "jagged rocks": ("shape", {"rock_roughness": 3.0}),
    "one heading": ("shape", {"turning": 0.0}),
}


def faulty(fault: str, strength: float = 1.0) -> Mines:
    """That share of the way from the measurements to the fault."""
    true, (_, wrong) = Mines(), FAULTS[fault]
    return Mines(**{name: (1 - strength) * getattr(true, name) + strength * value for name, value in wrong.items()})
