import base64
import io
import re
from html.parser import HTMLParser
from typing import get_args

import matplotlib
import numpy as np
import pytest
from PIL import Image

from sas_fidelity.fidelity.findings import Finding, Gap
from sas_fidelity.fitting.records import Difference, FitRecord
from sas_fidelity.report import fit
from sas_fidelity.report.blocks import provenance
from sas_fidelity.report.claims import claims_section
from sas_fidelity.report.figures import FIGURES
from sas_fidelity.report.gallery import Row
from sas_fidelity.report.page import write_page
from sas_fidelity.report.score_page import write_score_page
from sas_fidelity.report.sections import (
    Answer,
    Folded,
    Gallery,
    Gauge,
    Marked,
    Picture,
    Reading,
    Section,
    Statement,
    Table,
)
from sas_fidelity.report.study_page import write_study_page
from sas_fidelity.report.style import new_figure
from sas_fidelity.report.wording import source_note
from tests.made_up_records import SETTINGS, made_up_findings, made_up_record, made_up_study, made_up_verdict

MARKUP = """<img src=x onerror="alert('1')"><script>&amp;{{ 7 * 7 }}"""
STUDY = made_up_study({"K": 369, "M": 118}, (32, 512), easy=True)


def png(levels):
    file = io.BytesIO()
    Image.fromarray(np.asarray(levels, np.uint8)).save(file, "PNG", compress_level=1)
    return file.getvalue()


DOT = png([[0]])
ANSWER = Answer("passed", "Passed.", [], "These.", "Nothing.")
CHIPS = {"measured": Row(np.zeros((2, 4, 4)), "grey level", (0, 1), captions=["a.png", "b.png"])}


class Page(HTMLParser):
    """Its tags with their attributes, its text, and the text of each section by title."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.opening, self.sections = [], "", "", {}
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data + " "
        if self.lasttag == "h2" and data.strip():
            self.sections[data] = ""
        elif self.sections:
            self.sections[next(reversed(self.sections))] += data + " "
        else:
            self.opening += data + " "

    @property
    def answer(self):
        """The first screen's mark, and its text."""
        (mark,) = (own["class"].split()[1] for _, own in self.tags if own.get("class", "").startswith("answer "))
        return mark, self.opening

    @property
    def pictures(self):
        return [base64.b64decode(own["src"].partition(",")[2]) for tag, own in self.tags if tag == "img"]


def study_page(folder, records=STUDY, failed=(), extra=()):
    pngs = dict.fromkeys(FIGURES, (DOT, DOT))
    write_study_page(folder / "index.html", records, made_up_findings(*failed), pngs, [CHIPS], extra)
    return Page(folder / "index.html")


@pytest.fixture(autouse=True)
def no_roc_curves(monkeypatch):
    monkeypatch.setattr("sas_fidelity.report.score_page.roc_figure", lambda *_: DOT)


def score_page(folder, verdict, controls=(), name="a against b", source="user"):
    records = [made_up_record(name, density=None, verdict=verdict, measured_source=source)]
    write_score_page(folder / "index.html", records, controls, ["J"], {"measured": name}, CHIPS)
    return Page(folder / "index.html")


def test_the_study_page_loads_nothing_and_its_links_lead_somewhere(tmp_path):
    page = study_page(tmp_path)
    places = [own[name] for _, own in page.tags for name in ("src", "srcset", "href") if name in own]
    assert {place for place in places if not place.startswith("data:")} == {
        "#" + own["id"] for _, own in page.tags if "id" in own
    }
    assert len(page.pictures) == len(FIGURES) + 2
    assert not re.search(r"<script|url\(|@import|https?:", (tmp_path / "index.html").read_text(encoding="utf-8"))


def test_every_verdict_and_control_is_quoted_and_every_section_has_its_hashes(tmp_path):
    page = study_page(tmp_path, extra=[Section("Ladder", ["A rung."])])
    assert all(record.condition.verdict.sentence in page.text for record in STUDY)
    assert all(control.sentence in page.sections["Controls"] for control in made_up_findings().controls)
    assert "Control" not in page.sections["Verdicts"]
    assert "Backgrounds of 32 and 512 points/m were told from the dense limit" in page.text
    *own, last = page.sections.values()
    assert all(STUDY[0].hashes["measured"] in text for text in own) and "A rung." in last


@pytest.mark.parametrize(
    "findings, mark, words",
    [
        (["told apart", "not told apart", "likely leak"], "failed", "in 1 of 3 conditions, with no verdict in 1."),
        (["told apart"] * 2, "failed", "0.47 throughout"),
        (["not told apart"] * 2, "passed", "in none of 2 conditions"),
        (["not told apart", "too few scenes"], "undecided", "no verdict in 1 of 2 conditions (too few scenes)"),
        (["no network"], "undecided", "1 of 1 condition (every network failed)"),
        (["told apart", "too little variety"], "failed", "measured ones in 1 and repeated themselves in 1 of 2"),
        (["too little variety"] * 2, "failed", "Failed: simulated chips repeated themselves in 2 of 2"),
    ],
)
def test_the_first_screen_counts_the_verdicts(tmp_path, findings, mark, words):
    records = [
        made_up_record(density=n + 1, verdict=made_up_verdict(0.9, finding), settings=SETTINGS)
        for n, finding in enumerate(findings)
    ]
    shown, text = study_page(tmp_path, records).answer
    assert shown == mark and words in text
    assert "Higher is better" in text and "against the stand-in" in text and "What to do next" in text


def test_the_gap_stands_beside_alpha_and_records_without_one_still_give_a_page(tmp_path):
    page = study_page(tmp_path)
    assert "0.062 to 1.00" in page.answer[1] and "(0.898 to 1.102)" in page.sections["Verdicts"]
    assert "from 1.00 at 32 points/m to 0.062 at 512 points/m" in page.sections["How many points"]
    assert "gap, which needs no training, went from 1.00 to 0.062" in page.sections["The paper's claims"]
    assert "(0.223 to 0.277)" in score_page(tmp_path, made_up_verdict(gap=0.25)).answer[1]
    assert "Gap" not in study_page(tmp_path, [made_up_record(verdict=made_up_verdict())]).answer[1]


def test_a_missed_blur_stands_on_the_first_screen_and_lets_no_simulator_pass(tmp_path):
    failed, verdict = made_up_findings("blurred").controls[1], made_up_verdict(0.52, "not told apart")
    assert score_page(tmp_path, verdict).answer[0] == "passed"
    records = [made_up_record(verdict=verdict)]
    for page in study_page(tmp_path, records, ["blurred"]), score_page(tmp_path, verdict, [failed]):
        assert page.answer[0] == "undecided" and failed.sentence in page.answer[1]
        assert not any("✓" in text for title, text in page.sections.items() if title != "Controls")


@pytest.mark.parametrize(
    "plain, puzzling, words",
    [
        (made_up_verdict(0.7), made_up_verdict(0.6), "intervals reach chance"),
        (made_up_verdict(0.53, "not told apart", 0), made_up_verdict(0.53, "not told apart", 0.1), "lies above 0,"),
        (made_up_verdict(), made_up_verdict(0.53).model_copy(update={"by_minority": True}), "hardly lower α"),
    ],
)
def test_figures_that_seem_to_deny_a_verdict_are_explained(tmp_path, plain, puzzling, words):
    for verdict in plain, puzzling:
        study, score = study_page(tmp_path, [made_up_record(verdict=verdict)]), score_page(tmp_path, verdict)
        texts = study.sections["Verdicts"], study.sections["Backgrounds"], score.answer[1], score.sections["Verdict"]
        assert {words in text for text in texts} == {verdict is puzzling}


def test_a_fit_that_fails_on_all_scenes_but_not_on_the_held_out_ones_says_so():
    def warnings(low):
        gaps = dict.fromkeys(("gap_before", "gap_to_all"), Gap(value=0.1, low=0.05, high=0.15))
        gaps["gap_after"] = Gap(value=0.1, low=low, high=0.3, p_value=0.2)
        most = Difference(statistic="contrast", meaning="", of="mean", before=1, after=1)
        empty = {name: [] for name in ("parameters", "calls", "fitted_scenes", "held_out_scenes")}
        return fit._answer(FitRecord.model_construct(**gaps, **empty, differences=[most], has_settled=True)).warnings

    assert "the gap is 0.100 (0.050 to 0.150)" in warnings(-0.1)[0] and not warnings(0.01)


def test_a_page_says_nothing_of_what_it_lacks(tmp_path):
    assert "Tested on 16 scenes" in score_page(tmp_path, made_up_verdict()).answer[1]
    assert "Tested on" not in score_page(tmp_path, made_up_verdict(finding="no groups")).answer[1]
    dense = study_page(tmp_path, [made_up_record("dense_limit", verdict=made_up_verdict())])
    assert "Undecided: nothing was compared" in dense.answer[1] and "as stored" not in dense.text


def test_figure_4_says_where_no_bar_gave_the_verdict(tmp_path):
    verdict = made_up_verdict(0.99).model_copy(update={"classifier": "speckle statistics"})
    records = [made_up_record("dense_limit", auc=auc, density=d, verdict=verdict) for d, auc in ((32, 0.99), (64, 0.6))]
    assert "At 64 points/m the speckle statistics beat every network" in study_page(tmp_path, records).text


def test_the_gap_against_density_needs_no_figure_4(tmp_path):
    text = study_page(tmp_path, [own for own in STUDY if own.condition.figure != "4"]).sections["How many points"]
    assert "the gap goes from 1.00" in text and "no runs for Figure 4" in text


def test_the_next_step_points_to_a_diagnosis_only_where_there_is_one(tmp_path):
    assert "diagnosis.enabled" in study_page(tmp_path).answer[1]
    assert "Read “What gives" in study_page(tmp_path, extra=[Section("What gives it away (stand-in)", [])]).answer[1]
    step = study_page(tmp_path, extra=[Section("The fitted model", [])]).answer[1]
    assert "Read “The fitted model”" in step and "fit.enabled" not in step and "transfer.enabled" in step
    assert "What gives" not in score_page(tmp_path, made_up_verdict()).answer[1]
    write_score_page(tmp_path / "index.html", STUDY[:1], [], [], {}, CHIPS, likely_fault="too sharp")
    assert "the likely fault is “too sharp”" in Page(tmp_path / "index.html").answer[1]


def test_classifiers_that_tie_for_best_are_named(tmp_path):
    shared = {"verdict": made_up_verdict(1.0), "speckle_auc": 1.0}
    records = [made_up_record("targets", name, auc, **shared) for name, auc in (("K", 1.0), ("M", 1.0), ("N", 0.99))]
    page = study_page(tmp_path, records)
    assert "a tie of 3" in page.sections["Verdicts"] and "tie for best: K, M, speckle statistics." in page.text
    assert "tie" not in study_page(tmp_path, [made_up_record(verdict=made_up_verdict())]).sections["Verdicts"]
    leak = made_up_record(auc=0.2, status="likely leak", speckle_auc=0.2, verdict=made_up_verdict(0.2, "likely leak"))
    assert "tie for best" not in study_page(tmp_path, [leak]).text


def test_a_chip_mean_auc_of_zero_reads_as_telling_the_sides_apart(tmp_path):
    page = study_page(tmp_path, [made_up_record(chip_mean_auc=0.0, gain_db=-4.5)])
    assert re.search(r"1\.00, simulated darker\s+0\.71\s+−4\.5 dB", page.sections["Controls"])


def test_a_tuned_network_is_set_against_the_best_fixed_one_and_changes_no_verdict(tmp_path):
    fixed = [made_up_record("targets", network, auc, settings=SETTINGS) for network, auc in (("K", 0.7), ("M", 0.9))]
    tuned = made_up_record("targets", "tuned", 0.8, parameters=1, tuned=True, verdict=made_up_verdict(0.8))
    page = study_page(tmp_path, [tuned, *fixed])
    assert re.search(r"tuned\s+0\.80\s+\([^)]*\)\s+M\s+0\.90", page.sections["Verdicts"])
    assert tuned.condition.verdict.sentence not in page.text


def test_the_claims_give_both_lengths_and_the_levels_of_alpha():
    records = [made_up_record(network=str(auc), auc=auc, steps=600, settings=SETTINGS) for auc in (0.9, 0.99, 1.0)]
    records += [made_up_record(auc=0.2, status="likely leak"), made_up_record(network="tuned", tuned=True)]
    shared = {"name": "background_with_targets", "steps": 600, "settings": SETTINGS}
    records += [made_up_record(network=network, auc=0.95, **shared) for network in ("0.9", "1.0", "unpaired")]
    _, claim, _, folded = claims_section(made_up_findings().claims, records).blocks
    (levels,) = folded.blocks
    assert (claim.label, claim.mark) == ("Does a denser background look more real? (stand-in)", "undecided")
    assert re.match(r"After full .*undecided.*−0.030 to.* the shortest training: yes.*\+0.200 to \+0.350", claim.text)
    assert [row[2:5] for row in levels.rows[:2]] == [["shortest", "0.242", "0 of 3"], ["full", "0.081", "2 of 3"]]
    assert [row[5] for row in levels.rows] == ["–", "–", "1 of 2", "1 of 2"]


@pytest.mark.parametrize(
    "fields, reason",
    [
        ({}, "the interval of the rise includes 0"),
        ({"interval": (0, 0), "alpha_before": 1, "alpha_after": 1, "least_resolved_alpha": 0.08}, "includes 0"),
        ({"interval": None}, "too few"),
        ({"interval": (0.037, 0.049), "least_resolved_alpha": 0.2}, "α is below 0.20 on both sides"),
        ({"interval": (0.037, 0.049)}, "too near 0"),
        ({"alpha_before": None}, "no runs to compare"),
    ],
)
def test_an_undecided_claim_gives_its_reason(fields, reason):
    short, full = made_up_findings().claims
    text = claims_section([short, full.model_copy(update=fields)], STUDY).blocks[1].text
    assert reason in text and "+0.037" not in text


@pytest.mark.parametrize("finding", get_args(Finding))
def test_a_scores_page_says_what_it_found_and_what_it_left_out(tmp_path, finding):
    verdict = made_up_verdict(finding=finding)
    page = score_page(tmp_path, verdict)
    mark = {"told apart": "failed", "too little variety": "failed", "not told apart": "passed"}.get(
        finding, "undecided"
    )
    assert page.answer[0] == mark and f"{mark.capitalize()}: " in page.answer[1]
    assert verdict.sentence in page.sections["Verdict"]
    assert next(iter(page.sections)) == "Chips" and "b.png" in page.sections["Chips"]
    assert "too small for them: J" in page.text and "controls were not run" in page.text


@pytest.mark.parametrize("source", ["stand-in", "airsas"])
def test_only_the_stand_in_brings_its_banner(tmp_path, source):
    page = score_page(tmp_path, made_up_verdict(), source=source)
    assert f"Measured side: {source}" in page.text
    assert (("div", {"class": "source flagged"}) in page.tags) == (source == "stand-in")
    assert ("use the stand-in" in page.text) == (source == "stand-in")


def test_markup_stays_text_wherever_it_stands(tmp_path):
    def written(text):
        table = Table(text, [text] * 3, [[text, Gauge(text, 0.5, (0, 1)), Marked(text, "passed")]])
        chips = Gallery(text, {text: Row(np.zeros((1, 2, 2)), text, (0, 1), captions=[text])})
        blocks = [text, table, chips, Picture(text, DOT), Folded(text, [Statement(text, text)])]
        source = source_note([made_up_record(measured_source=text)])
        answer = Answer("failed", text, [Reading(text, text, text)], text, text, [text])
        write_page(tmp_path / "index.html", text, text, source, [Section(text, blocks, {text: text})], answer)
        return Page(tmp_path / "index.html")

    plain, marked = written("WORD"), written(MARKUP)
    assert marked.text == plain.text.replace("WORD", MARKUP)
    assert [(tag, list(own)) for tag, own in marked.tags] == [(tag, list(own)) for tag, own in plain.tags]
    assert {own[name] for _, own in marked.tags for name in ("alt", "data-column") if name in own} == {MARKUP}


def test_a_file_names_hidden_characters_are_spelt_out(tmp_path):
    write_page(tmp_path / "index.html", "é\udce9\u202e\x1b", "", "", [], ANSWER)
    assert r"é\udce9\u202e\x1b" in Page(tmp_path / "index.html").text


def test_a_chart_is_kept_exactly_and_speckle_is_made_smaller(tmp_path):
    chart, speckle = np.eye(50) * 255, np.random.default_rng(0).normal(128, 25, (450, 450))
    pictures = [Picture("", png(levels)) for levels in (chart, speckle)]
    write_page(tmp_path / "index.html", "", "", "", [Section("", pictures)], ANSWER)
    exact, lossy = Page(tmp_path / "index.html").pictures
    assert np.array_equal(Image.open(io.BytesIO(exact)).convert("L"), chart)
    assert len(lossy) < 0.7 * len(pictures[1].figure)
    assert np.corrcoef(np.ravel(Image.open(io.BytesIO(lossy)).convert("L")), speckle.ravel())[0, 1] > 0.98


def test_provenance_lists_each_value_that_the_records_hold():
    records = [made_up_record(network=name, settings={"seed": name, "network.filters": "4"}) for name in "KM"]
    records.append(made_up_record(network="tuned", tuned=True, settings={"training.learning_rate": "0.003"}))
    found = provenance(records)
    assert (found["seed"], found["network M"]) == ("K; M", "filters 4")
    assert found["network tuned (Background alone, 128/m)"] == "learning_rate 0.003"
    assert found["SHA-256, Background alone, 128/m: simulated chips"] == records[0].hashes["simulated"]


def test_the_bytes_depend_on_neither_the_records_order_nor_a_matplotlibrc(tmp_path):
    def written(records):
        figure = new_figure(0.5, 1)
        figure.text(0.5, 0.5, "α")
        study_page(tmp_path, records, extra=[Section("More", [Picture("A figure", figure)])])
        return (tmp_path / "index.html").read_bytes()

    first = written(STUDY)
    with matplotlib.rc_context({"savefig.bbox": "tight", "savefig.transparent": True}):
        assert written(STUDY[::-1]) == first


def test_a_study_told_apart_only_by_a_bad_minority_has_a_headline_without_alpha(tmp_path):
    verdict = made_up_verdict().model_copy(update={"by_minority": True, "alpha": None, "alpha_interval": None})
    records = [made_up_record("targets", verdict=verdict)]
    assert re.search(r"in 1 of 1 condition\..*Fidelity α\s+none", study_page(tmp_path, records).answer[1], re.DOTALL)


def test_chips_keep_their_grey_levels_and_which_way_is_up(tmp_path):
    chip = np.repeat([-40.0, -10.0], 512).reshape(1, 32, 32)
    rows = {"up": Row(chip, "dB", (-40, 0)), "down": Row(chip, "dB", (-40, 0), first_row_on_top=True)}
    write_page(tmp_path / "index.html", "", "", "", [Section("", [Gallery("", rows)])], ANSWER)
    pictures = Page(tmp_path / "index.html").pictures
    up, down = (np.asarray(Image.open(io.BytesIO(own)).convert("L"), int) for own in pictures)
    assert [up[0, 0], up[-1, 0], down[0, 0], down[-1, 0]] == pytest.approx([191, 0, 0, 191], abs=3)
