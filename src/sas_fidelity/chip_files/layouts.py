"""Whether the names of subfolders, or of stacks, plainly name scenes and not classes.

A class taken for a scene puts whole classes in one half of the split, and equal sides are then told apart.
"""

import re
from pathlib import Path

_SCENE_WORDS = (
    "scene|line|run|pass|track|leg|transect|swath|strip|survey|mission|dive|sortie|site|area|day|trial|session"
    "|collection|recording|scan|snippet|seed|realisation|realization"
)
_DATE = r"(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d|[0-3]\d[-_.][0-3]\d[-_.](?:19|20)\d\d"
_SCENE_MARK = re.compile(rf"(?<![a-z])(?:{_SCENE_WORDS})[-_. ]?(?:\d+|[a-z](?![a-z]))|{_DATE}")
_CLASS_WORDS = "class|cls|c|label|category|cat|type|kind|target|object|obj|shape|sediment|bottom|deg"
_CLASS_WORD = re.compile(rf"(?<![a-z0-9])(?:{_CLASS_WORDS})(?![a-z])")
_FEWEST_NUMBERED, _FEWEST_BARE, _FEWEST_NAMED = 5, 16, 32  # fewer than these are as likely to be classes
_PARTS = {"train", "training", "val", "valid", "validation", "test", "testing"}
_INNERMOST = "([^/]+)/[^/]+$"


def name_scenes(names: list[str]) -> bool:
    """True for scene01, line_04 or dates; for five or more in numbered series; and for very many of any name."""
    names = [re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).casefold() for name in names]  # DiveA is dive_a
    marks = {tuple(_SCENE_MARK.findall(name)) for name in names}
    if all(marks) and len(marks) > 1:  # so not run1_mine and run1_rock
        return True
    if all(map(_CLASS_WORD.search, names)):
        return False
    series = {re.sub(r"\d+", "#", name) for name in names}
    fewest = _FEWEST_BARE if series == {"#"} else max(_FEWEST_NUMBERED, 3 * len(series))  # classes go by 0 to 9 too
    is_numbered = all("#" in each for each in series) and len(names) >= fewest
    return is_numbered or len(names) >= _FEWEST_NAMED


def name_classes(names: list[str]) -> bool:
    """False for scenes, for the parts of a data set such as train and test, and for a name that stands alone."""
    return len(names) > 1 and not name_scenes(names) and not {name.casefold() for name in names} <= _PARTS


def class_question(groups: str, names: list[str], paths: list[Path], has_stacks: bool) -> str:
    """The refusal of names that may be classes, with the options that suit the files at `paths`."""
    options = ["--groups FILE.csv to list them", "--independent if no two chips share a scene"]
    if groups == "folders" and has_stacks:
        options.insert(0, "--groups files if each file is one")
    if groups == "folders" and all(len(path.parts) > 2 for path in paths):
        options.insert(0, f"--group-pattern '{_INNERMOST}' if the innermost folders are")
    elif groups == "folders" and not has_stacks:
        options.insert(0, "--group-pattern REGEX if the files' names tell")
    shown = ", ".join(map(repr, names[:3])) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    return (
        f"are the {groups} {shown} scenes, or classes? If scenes, pass --groups {groups}. "
        f"If classes, pass --labels {groups}, or say what the scenes are: {', '.join(options[:-1])}, or {options[-1]}"
    )
