"""Simulate a seabed that was fitted to real SAS pictures, and score it against them.

    python examples/real_seabed.py DIR --out OUT [--refit]

DIR holds 8-bit pictures of the SASSED survey (NSWC Panama City Division), with range along x. The model is
real_seabed.yaml, beside this file. docs/real-seabed.md says what is in it, and how close it comes.
"""

import argparse
import io
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from ruamel.yaml import YAML

import sas_fidelity as sf
from sas_fidelity.chip_files.cutting import tiles
from sas_fidelity.core.population import replaced
from sas_fidelity.rendering.effects import keeping
from sas_fidelity.report import blocks
from sas_fidelity.report.gallery import Row
from sas_fidelity.report.page import write_page
from sas_fidelity.report.sections import Answer, Gallery, Picture, Section

MODEL = Path(__file__).with_suffix(".yaml")
OUTPUTS = "simulated", "flat", "index.html", MODEL.name
STORE = ".real-seabed"  # marks the folder as ours, and keeps the calls of a fit
N_PICTURES, N_SHOWN, TILE_PX = 20, 6, 96
READING = {"range_axis": "x", "scale": "display", "groups": "files"}

FIT_SCENES, FIT_CALLS = 16, 96  # a call's scenes fall once in each sixteenth of every range
FIT_SEED = 2274  # it holds out snippets that were not looked at while the model was built, either
RIPPLES = "seabed.patches.1.seabed"
FITTED = {  # a last 0 or 1 names the bottom or the top of a range that the scenes draw from
    "sonar.bandwidth_hz": (35e3, 42e3),
    "sonar.tx_width_m": (0.052, 0.082),
    "sonar.noise_level_db": (35, 45),
    "focus.squint_taper": (0.1, 0.9),
    "focus.range_sidelobes_db": (-16, -9),
    "focus.defocus_rad.1": (1.5, 7),
    "seabed.roughness_m.1": (0.012, 0.04),
    "seabed.shells.strength_db": (-56, -45),
    "seabed.patches.1.share.0": (0, 0.7),
    f"{RIPPLES}.strength_db": (-2, 5),
    f"{RIPPLES}.ripples.wavelength_m.1": (0.7, 1.1),
    f"{RIPPLES}.ripple_sharpness": (0, 0.7),
    "seabed.patches.2.share.1": (0.1, 0.6),
}


def entry(model, name):
    for key in name.split("."):
        model = model[int(key) if key.isdigit() else key]
    return model


def refit(model, measured, store):
    """The model with the values that `sf.fit` finds, from those that it has."""
    recipe = sf.Recipe(model)

    def simulate(values, seed):
        changed = recipe.replaced(values)
        cut = [tiles(changed.draw(seed, number, stratified=True).shown(), TILE_PX) for number in range(FIT_SCENES)]
        return np.concatenate(cut), np.repeat(range(FIT_SCENES), len(cut[0]))

    start = {name: entry(model, name) for name in FITTED}
    options = {"start": start, "max_calls": FIT_CALLS, "seed": FIT_SEED, "store": store, "progress": True}
    fit = sf.fit(simulate, FITTED, measured, scale="display", **options)
    print(fit, "Held out: " + ", ".join(fit.record.held_out_scenes), sep="\n")
    return replaced(model, {name: float(f"{value:.3g}") for name, value in fit.values.items()})


def write_pictures(folder, scenes):
    folder.mkdir(exist_ok=True)
    for number, drawn in enumerate(scenes):
        Image.fromarray(np.rot90(drawn.shown())).save(folder / f"{folder.name}_{number:02}.png")


def side_by_side(left, right):
    """Two stacks of pictures as two columns, in the bytes of a PNG file."""
    height, width = np.maximum(left.shape[1:], right.shape[1:]) + 8
    sheet, png = Image.new("L", (2 * width, len(left) * height), 255), io.BytesIO()
    for column, pictures in enumerate((left, right)):
        for row, picture in enumerate(pictures):
            sheet.paste(Image.fromarray(picture.astype(np.uint8)), (column * width, row * height))
    sheet.save(png, "PNG")
    return png.getvalue()


def write_comparison(path, folders, results):
    """`folders` and `results` are by their titles. The first result is the fitted seabed's."""
    rows = {}
    for title, folder in folders.items():
        whole = sf.read_chip_set(folder, **READING)
        pictures = whole.turned_back(whole.values[:N_SHOWN])
        rows[title] = Row(pictures, "grey level", (0, 255), True, "right", list(whole.scenes[:N_SHOWN]))
    fitted, flat = results.values()
    verdict, source = fitted.verdict, "Real pictures: SASSED, credit NSWC Panama City Division"
    alpha = blocks.with_interval(verdict.alpha, *verdict.alpha_interval or ())
    answer = Answer(
        blocks.verdict_mark(verdict),
        f"The fitted seabed against the real one: {verdict.finding}.",
        [
            blocks.alpha_reading(alpha),
            blocks.gap_reading(blocks.gap_text(fitted.gap)),
            blocks.gap_reading(blocks.gap_text(flat.gap), "Gap of a flat seabed"),
        ],
        f"{len(fitted.sides.measured.scenes)} real pictures against {N_PICTURES} simulated, as {TILE_PX}-pixel tiles.",
        "Pictures that the model was fitted to flatter it. docs/real-seabed.md gives the figures for unseen ones.",
    )
    real, simulated, _ = (row.chips[:2] for row in rows.values())
    large = Picture("Real on the left, simulated on the right.", side_by_side(real, simulated))
    sections = [Section("Real beside simulated", [large, Gallery("The first pictures of each side.", rows)])]
    for title, result in results.items():
        shown = [blocks.verdict_statement(title, result.verdict), blocks.runs_table(result.records)]
        sections.append(Section(title, shown, blocks.provenance(result.records)))
    write_page(path, "A simulated seabed against a real one", blocks.HOW_IT_IS_MEASURED, source, sections, answer)


def check_out(folder, out):
    """Nothing is replaced but what an earlier run wrote."""
    if folder.resolve().is_relative_to(out.resolve()) or out.resolve().is_relative_to(folder.resolve()):
        raise sf.InputError(f"{folder} and --out {out} must not lie one inside the other")
    if (taken := [name for name in OUTPUTS if (out / name).exists()]) and not (out / STORE).is_dir():
        raise sf.InputError(f"{out / taken[0]} is not from an earlier run and would be replaced; choose another --out")


def run(folder, out, refit_first, networks, seed):
    check_out(folder, out)
    measured, yaml = sf.read_chip_set(folder, tile=TILE_PX, **READING), YAML()
    model = yaml.load(MODEL)
    (out / STORE).mkdir(parents=True, exist_ok=True)
    if refit_first:
        model = refit(model, measured, out / STORE)
    yaml.indent(sequence=4, offset=2)
    yaml.width = 120
    yaml.dump(model, out / MODEL.name)

    recipe = sf.Recipe(out / MODEL.name)
    scenes = [recipe.draw(seed, number, stratified=True) for number in range(N_PICTURES)]
    write_pictures(out / "simulated", scenes)
    write_pictures(out / "flat", [keeping(drawn, ()) for drawn in scenes])

    folders, results = {"Fitted seabed": out / "simulated", "Flat seabed": out / "flat"}, {}
    for title, own in folders.items():
        simulated = sf.read_chip_set(own, tile=TILE_PX, **READING)
        results[title] = sf.score(measured, simulated, networks=networks, seed=seed, controls=False, progress=True)
        print(f"{title}: the gap is {results[title].gap}. {results[title].verdict.sentence}", flush=True)
    write_comparison(out / "index.html", {"Real seabed": folder} | folders, results)
    print(f"Wrote {', '.join(OUTPUTS)} to {out}")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="DIR", help="the real pictures, each a scene")
    parser.add_argument("--out", type=Path, required=True, help="for the pictures, the page and the model")
    parser.add_argument("--refit", dest="refit_first", action="store_true", help="fit again first; resumes if stopped")
    parser.add_argument("--networks", help="names with commas between; by default, all that fit the tiles")
    parser.add_argument("--seed", type=int, default=0, help="for the scenes, the split and training")
    try:
        run(**vars(parser.parse_args(arguments)))
    except (sf.InputError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
