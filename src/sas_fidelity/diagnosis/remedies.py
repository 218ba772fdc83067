"""The changes worth trying on a pair of sides, and the fault that each would point to.

A change that helps the simulated chips supplies what they lack. One that helps the measured chips gives them the
simulator's fault, which serves where that cannot be undone: nothing takes noise out of a chip.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from sas_fidelity.classifier.split import CLASSES
from sas_fidelity.core.checks import Array
from sas_fidelity.diagnosis import changes
from sas_fidelity.diagnosis.seabed import Lack, Seabed
from sas_fidelity.diagnosis.stack import Stack
from sas_fidelity.diagnosis.views import Pair, View

MEASURED, SIMULATED = 0, 1
_DIRECTIONS = {"": (1, 1), " in range": (1, 0), " along track": (0, 1)}
_TURNS = {
    (2, True): "reversing range in {}",
    (1, True): "transposing {}",
    (3, True): "transposing {} and reversing range",
    (1, False): "turning {} a quarter turn",
    (3, False): "turning {} a quarter turn",
}
_OF_LEVELS = {"grey mapping", "sparse points", "too smooth", "bright highlight", "dim highlight"}
_OCTAVE_DEG = 60  # the turn of the ripples that counts as much as twice their length
_NOISE_STRENGTHS = 0.03, 0.4, 1.5  # more would wipe out any seabed, and so explain any flat one


class Remedy(NamedTuple):
    faults: tuple[str, str]  # that it points to if it helps the measured side, and the simulated
    change: Callable[[Stack, float], Array]
    strengths: tuple[float, float, float]  # the least, the first to try, and the most
    action: str  # with places for the chips and the strength, and for that in the chips' pixels
    detail: str = ""  # of the fault


def remedies(view: View) -> list[tuple[int, Remedy]]:
    """Each with the side that it changes. What they learn, they learn from the fitting half."""
    pair = view.fitting
    found = [(SIMULATED, remedy) for remedy in _of_format(view, pair)] + list(_of_seabed(pair, view.stride))
    for side in (MEASURED, SIMULATED):
        found += [(side, remedy) for remedy in (*_of_either(view), *_of_targets(pair[side], pair[1 - side]))]
    return [(side, remedy) for side, remedy in found if not (view.levels_matched and remedy.faults[side] in _OF_LEVELS)]


def _of_format(view: View, pair: Pair) -> Iterator[Remedy]:
    _, rows, columns = pair.measured.level_db.shape
    for (quarters, mirrored), action in _TURNS.items():
        if quarters == 2 or rows == columns:
            turn = partial(changes.turned, quarters=quarters, mirrored=mirrored)
            yield Remedy(("orientation",) * 2, turn, (1, 1, 1), action)
    if view.grey_scale:
        wanted, given = (changes.quantiles(own.level_db) for own in pair)
        regraded = partial(changes.regraded, given=given, wanted=wanted)
        yield Remedy(("grey mapping",) * 2, regraded, (1, 1, 1), "giving {} the measured histogram")
    for strengths in ((1, 5, 40), (-40, -5, -1)):
        yield Remedy(
            ("range trend",) * 2, changes.ramped, strengths, "a gain of {strength:+.1f} dB across the range of {}"
        )


def _of_either(view: View) -> Iterator[Remedy]:
    for scale in dict.fromkeys([None, view.grey_scale]):
        action = f"raising the {'greys' if scale else 'amplitudes'} of {{}} to the power {{power:.2g}}"
        for strengths in ((0.05, 0.6, 1.5), (-1.5, -0.6, -0.05)):
            yield Remedy(("grey mapping",) * 2, partial(changes.raised, scale=scale), strengths, action)
    for words, axes in _DIRECTIONS.items():
        for change in (changes.defocused, changes.smeared):
            action = "blurring {} by {px:.2g} pixels" + words
            yield Remedy(("blur", "too sharp"), partial(change, axes=axes), (0.2, 0.8, 5), action, words)
    yield Remedy(("pixel size",) * 2, changes.enlarged, (0.1, 0.35, 1.5), "enlarging {} by {strength:.0%}")
    spiky, noise = ("sparse points", "too smooth"), ("excess noise", "missing noise")
    yield Remedy(spiky, changes.roughened, (0.1, 0.7, 2), "making the speckle of {} K-distributed")
    for grains in (0.8, 1.5):
        clumped = partial(changes.clumped, grains=grains)
        yield Remedy(spiky, clumped, (1, 6, 20), "letting a few scatterers rule each cell of {}")
    action = "adding noise to {} at {db:+.0f} dB from their median"
    for white, one_gain in ((True, True), (True, False), (False, True), (False, False)):
        yield Remedy(noise, partial(changes.noisy, white=white, one_gain=one_gain), _NOISE_STRENGTHS, action)
    yield Remedy(noise, changes.floored, _NOISE_STRENGTHS, action)
    if view.grey_scale:
        grainy = partial(changes.grainy, scale=view.grey_scale)
        yield Remedy(noise, grainy, (0.01, 0.06, 0.4), "adding noise of {strength:.0%} of the grey scale to {}")
    yield Remedy(spiky, changes.glinting, (2, 8, 30), "adding sparse points of {strength:.0f} dB to {}")
    yield Remedy(spiky[::-1], changes.multilooked, (0.02, 0.5, 8), "averaging {} with more looks")


def _of_targets(own: Stack, other: Stack) -> Iterator[Remedy]:
    if own.shadow.any():
        dark = "dark shadow", "pale shadow"
        yield Remedy(dark, changes.darkened, (1, 4, 30), "darkening the shadows of {} by {strength:.0f} dB")
        yield Remedy(dark[::-1], changes.darkened, (-30, -5, -1), "lightening the shadows of {} by {size:.0f} dB")
        yield Remedy(("missing shadow", "extra shadow"), changes.shortened, (1, 1, 1), "filling in the shadows of {}")
        action = "shortening the shadows of {} by {strength:.0%}"
        yield Remedy(("short shadow", "long shadow"), changes.shortened, (0.1, 0.35, 0.75), action)
    if own.highlight.any():
        bright = "bright highlight", "dim highlight"
        yield Remedy(bright, changes.brightened, (1, 4, 30), "raising the highlights of {} by {strength:.0f} dB")
        yield Remedy(bright[::-1], changes.brightened, (-30, -4, -1), "lowering the highlights of {} by {size:.0f} dB")
        for words, axes in _DIRECTIONS.items():
            shrunk, action = partial(changes.shrunk, axes=axes), "trimming the highlights of {} by {strength:.0%}"
            yield Remedy(("small highlight", "large highlight"), shrunk, (0.1, 0.35, 0.75), action + words, words)
        echo = "extra echo", "missing echo"
        if lag := changes.echo_lag(own, other):
            for words, rows in (("behind", lag), ("ahead of", -lag)):
                action = f"adding an echo {words} the strongest in {{}}, at {{db:+.0f}} dB"
                yield Remedy(echo, partial(changes.echoed, lag=rows), (0.1, 0.7, 1.5), action)
        if lag := changes.echo_lag(other, own):
            action = "lowering the later echo of {} by {strength:.0f} dB"
            yield Remedy(echo[::-1], partial(changes.unechoed, lag=lag), (3, 10, 40), action)


def _of_seabed(pair: Pair, stride: int) -> Iterator[tuple[int, Remedy]]:
    seabeds = Seabed(pair.measured), Seabed(pair.simulated)
    surplus, lack = textures = [Lack(*own, ripples=False) for own in (seabeds, seabeds[::-1])]
    for side, texture in enumerate(textures):
        ripples = Lack(seabeds[side], seabeds[1 - side], ripples=True)
        words, is_much = _ripples(ripples, stride), ripples.power.sum() > texture.power.sum() / 4
        for own in (ripples, texture):
            kind, detail = "ripples", _ripples(own, stride)
            if own is texture and not own.runs_one_way:
                kind, detail = "texture", f", much of it ripples{words}" if is_much else ""
            action = f"adding the {CLASSES[1 - side]} {kind} to {{}}"
            yield side, Remedy((f"excess {kind}", f"missing {kind}"), own.supplied, (0.4, 1, 1.5), action, detail)
    if 1 / 6 < lack.power.sum() / surplus.power.sum() < 6:  # each has texture that the other lacks
        yield SIMULATED, _exchange(lack, surplus, stride)


def _exchange(lack: Lack, surplus: Lack, stride: int) -> Remedy:
    change = partial(lack.exchanged, surplus=surplus)
    if not (lack.runs_one_way and surplus.runs_one_way):
        detail = "coarse" if surplus.wavelength_px > lack.wavelength_px else "fine"
        return Remedy(("texture size",) * 2, change, (1, 1, 1), "giving {} the measured texture instead", detail)
    turn_deg = abs((lack.crests_deg - surplus.crests_deg + 90) % 180 - 90)
    octaves = abs(math.log2(lack.wavelength_px / surplus.wavelength_px))
    fault = "ripple direction" if turn_deg > _OCTAVE_DEG * octaves else "ripple length"
    detail = f"{_ripples(surplus, stride)}, and the measured{_ripples(lack, stride)}"
    return Remedy((fault, fault), change, (1, 1, 1), "giving {} the measured ripples instead", detail)


def _ripples(lack: Lack, stride: int) -> str:
    crests = f", with crests at {round(lack.crests_deg) % 180}° to the track" * lack.runs_one_way
    return f" about {stride * lack.wavelength_px:.0f} pixels apart{crests}"
