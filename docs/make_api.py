"""Write api.md from the public names' signatures and docstrings: python docs/make_api.py.

It reads the source and imports nothing. A class shows its fields, with the comments beside them, and the methods and
properties that are named after it here.
"""

import ast
import re
import textwrap
from pathlib import Path

PAGE = Path(__file__).with_name("api.md")
PACKAGE = Path(__file__).parents[1] / "src" / "sas_fidelity"
LEAD = """# Python reference

Every name here is reached by `import sas_fidelity as sf`. Chips are arrays (chips, y, x), with x along the track and
range growing with y. A physical name ends in its unit, and bad input raises `sf.InputError`. Start with the
[tutorial](tutorial.md); the [glossary](glossary.md) has the terms.
This page is [made from the docstrings](code.md#the-manual).
"""
# Each task: the page that explains it, and its names, each followed by any members.
TASKS = {
    "Read chips": (
        "reading.md",
        ["read_chip_set", "ChipSet turned_back", "Chips", "read_chips", "write_chips"],
    ),
    "Score a simulator": (
        "training.md",
        [
            "score",
            "Score table verdict gap classes chips rows sides dynamic_range_db scenes is_test save_networks",
            *("Verdict sentence", "alpha", "gap", "Gap sentence", "Architecture parameters fits", "Schedule"),
        ],
    ),
    "Find what gives it away": ("diagnosis.md", ["diagnose", "Diagnosis table further_sentences"]),
    "Fit its parameters": ("fitting.md", ["fit", "Fit table values calls gap_before gap_after", "Program"]),
    "Rank its versions": ("gap.md", ["compare", "Versions table p_closer real_gap rows"]),
    "Find its worth as training data": (
        "classes.md",
        ["transfer", "Worth loss loss_low loss_high finding sentence table mixtures scenes_needed"],
    ),
    "Use a result": ("training.md#saved-weights", ["plot", "load_network", "normalise"]),
    "Describe a sonar": (
        "sonar.md",
        [
            "Sonar preset on_track covering at wavelength_m resolution_m field_of_view_deg undersampling",
            *("Track straight circle times_every", "chirp", "Transducer gain", "BeamPattern", "rectangle_pattern"),
            *("piston_pattern", "seawater_absorption_db_m", "air_absorption_db_m"),
        ],
    ),
    "Simulate and image pings": (
        "imaging.md",
        [
            *("simulate_points", "clean", "compress", "beamform", "Pings", "Recording", "read_recording"),
            *("write_recording", "sphere_form_function", "sphere_target_strength_db", "Solid"),
        ],
    ),
    "Render a seabed and its targets": (
        "scenes.md",
        [
            *("render", "masks", "Focus", "Scene pings", "Seabed", "Ripples", "Rocks", "Shells", "Patch", "HeightMap"),
            *("Body", "Mesh", "Box", "Cylinder", "Cone", "Sphere", "Letter"),
        ],
    ),
    "Make a training set": ("training-sets.md", ["generate", "TrainingSet table", "Recipe chips draw replaced"]),
    "Handle bad input": ("limits.md", ["InputError"]),
}


def public_names():
    """Each name's source file."""
    imports = ast.parse((PACKAGE / "__init__.pyi").read_text("utf-8")).body
    return {name.name: PACKAGE / f"{line.module.replace('.', '/')}.py" for line in imports for name in line.names}


def defined(scope, name):
    return next((node for node in scope.body if getattr(node, "name", None) == name), None)


def prose(node):
    if not (text := ast.get_docstring(node)):
        raise SystemExit(f"{node.name} has no docstring")
    # Outside code, an equation's stars, brackets and signs are not markup.
    return re.sub(r"`[^`]*`|(\*|<|(?<=\])\()", lambda found: rf"\{found[1]}" if found[1] else found[0], text)


def call(name, function):
    """The signature, without the annotations: the prose gives shapes and units."""
    arguments = function.args
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return f"{name}({re.sub(r'^(self|cls)(, |$)', '', ast.unparse(arguments))})".replace("'", '"')


def code(text):
    return "```text\n" + textwrap.fill(text, 110, subsequent_indent="    ", break_on_hyphens=False) + "\n```"


def field_table(owner, lines):
    """Each field with its default: as a table if any has a comment, and otherwise as a line."""
    notes = {}
    for node in owner.body:
        if isinstance(node, ast.AnnAssign) and not node.target.id.startswith(("_", "format_version")):
            default = "" if node.value is None else ast.unparse(node.value).replace("'", '"')
            is_plain = default and not re.match(r"_|[Ff]ield\(", default)
            note = lines[node.end_lineno - 1].partition("  # ")[2]
            notes[f"`{node.target.id}{f'={default}' if is_plain else ''}`"] = "" if note.startswith("type:") else note
    if any(notes.values()):
        return "\n".join(["| Field | Note |", "|---|---|", *(f"| {name} | {note} |" for name, note in notes.items())])
    return notes and textwrap.fill(f"Fields: {', '.join(notes)}.", 120, break_on_hyphens=False)


def member(owner, name):
    node = defined(owner, name)
    is_property = any(ast.unparse(decorator).endswith("property") for decorator in node.decorator_list)
    text = f"- `{name if is_property else call(name, node)}`: {prose(node)}"
    return textwrap.indent(text, "  ").lstrip()


def entry(path, name, members, public):
    source = path.read_text("utf-8")
    node = defined(ast.parse(source), name)
    if isinstance(node, ast.FunctionDef):
        related = f"Returns: {link(kind)}." if (kind := ast.unparse(node.returns)) in public else ""
        parts = [code(call(f"sf.{node.name}", node)), prose(node), related]
    else:
        maker = defined(node, "__init__")
        inherited = [f"It also takes the fields of {link(base.id)}." for base in node.bases if base.id in public]
        parts = [maker and code(call(f"sf.{name}", maker)), " ".join([prose(node), *inherited])]
        parts += [not maker and field_table(node, source.split("\n")), "\n".join(member(node, own) for own in members)]
    return "\n\n".join([f"### {heading(name)}", *filter(None, parts)])


def heading(name):
    """`sf.fit` and `sf.Fit` need anchors of their own."""
    return f"class `sf.{name}`" if name[0].isupper() else f"`sf.{name}`"


def link(name):
    return f"[`{name}`](#{anchor(heading(name))})"


def anchor(text):
    return re.sub(r"[^\w -]", "", text).lower().replace(" ", "-")


def page():
    public, contents, sections = public_names(), ["| To | Use |", "|---|---|"], []
    for task, (more, entries) in TASKS.items():
        named = {name: members for name, *members in map(str.split, entries)}
        contents.append(f"| [{task}](#{anchor(task)}) | {', '.join(map(link, named))} |")
        sections += [f"## {task}", f"The manual has [more]({more})."]
        sections += [entry(public[name], name, members, public) for name, members in named.items()]
    return "\n\n".join([LEAD.rstrip(), "\n".join(contents), *sections]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
