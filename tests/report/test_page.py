import base64
import io
import re
from html.parser import HTMLParser

import matplotlib
import numpy as np
import pytest
from PIL import Image

from sas_fidelity.report.blocks import provenance
from sas_fidelity.report.claims import claims_section
from sas_fidelity.report.page import write_page
from sas_fidelity.report.score_page import write_score_page
from sas_fidelity.report.sections import Folded, Gauge, Picture, Section, Statement, Table
from sas_fidelity.report.study_page import PICTURES, write_study_page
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


class Page(HTMLParser):
    """Its tags with their attributes, its text, and the text of each section by title."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.sections = [], "", {}
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data + " "
        if self.lasttag == "h2" and data.strip():
            self.sections[data] = ""
        elif self.sections:
            self.sections[next(reversed(self.sections))] += data + " "

    @property
    def pictures(self):
        return [base64.b64decode(own["src"].partition(",")[2]) for tag, own in self.tags if tag == "img"]


def study_page(folder, records=STUDY, failed=(), extra=()):
    write_study_page(folder / "index.html", records, made_up_findings(*failed), dict.fromkeys(PICTURES, DOT), extra)
    return Page(folder / "index.html")


def score_page(folder, verdict, controls=(), name="a against b", source="user"):
    records = [made_up_record(name, density=None, verdict=verdict, measured_source=source)]
    write_score_page(folder / "index.html", records, controls, ["J"], {"measured": name}, DOT, DOT)
    return Page(folder / "index.html")


def test_the_study_page_loads_nothing_and_its_links_lead_somewhere(tmp_path):
    page = study_page(tmp_path)
    places = [own[name] for _, own in page.tags for name in ("src", "href") if name in own]
    assert {place for place in places if not place.startswith("data:")} == {
        "#" + own["id"] for _, own in page.tags if "id" in own
    }
    assert len(page.pictures) == len(PICTURES)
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
    "findings, words",
    [
        (["told apart", "not told apart", "likely leak"], "(stand-in) in 1 of 3 conditions, with no verdict in 1."),
        (["told apart"], "α was 0.47 in every case"),
        (["too few scenes"] * 2, "None of the 2 conditions has a verdict (too few scenes)"),
        (["no network"], "every network failed – – – –"),
    ],
)
def test_the_headline_counts_the_verdicts(tmp_path, findings, words):
    records = [
        made_up_record(density=n + 1, verdict=made_up_verdict(0.9, finding), settings=SETTINGS)
        for n, finding in enumerate(findings)
    ]
    assert words in study_page(tmp_path, records).sections["Verdicts"]


def test_a_failed_control_stands_beside_the_verdict_on_both_pages(tmp_path):
    failed = made_up_findings("blurred").controls[1]
    assert failed.sentence in study_page(tmp_path, failed=["blurred"]).sections["Verdicts"]
    assert failed.sentence in score_page(tmp_path, made_up_verdict(), [failed]).sections["Verdict"]


def test_a_tuned_network_is_set_against_the_best_fixed_one_and_changes_no_verdict(tmp_path):
    fixed = [made_up_record("targets", network, auc, settings=SETTINGS) for network, auc in (("K", 0.7), ("M", 0.9))]
    tuned = made_up_record("targets", "tuned", 0.8, parameters=1, tuned=True, verdict=made_up_verdict(0.8))
    page = study_page(tmp_path, [tuned, *fixed])
    assert re.search(r"tuned 0\.80 \([^)]*\) M 0\.90", page.sections["Verdicts"])
    assert tuned.condition.verdict.sentence not in page.text


def test_the_claims_give_both_lengths_and_the_levels_of_alpha():
    records = [made_up_record(network=str(auc), auc=auc, steps=600, settings=SETTINGS) for auc in (0.9, 0.99, 1.0)]
    records += [made_up_record(auc=0.2, status="likely leak"), made_up_record(network="tuned", tuned=True)]
    shared = {"name": "background_with_targets", "steps": 600, "settings": SETTINGS}
    records += [made_up_record(network=network, auc=0.95, **shared) for network in ("0.9", "1.0", "unpaired")]
    _, claim, _, levels = claims_section(made_up_findings().claims, records).blocks
    assert re.match(r"Held at the shortest .*\+0.200 to \+0.350.* Undecided at the full .*−0.030 to", claim.text)
    assert [row[2:5] for row in levels.rows[:2]] == [["shortest", "0.242", "0 of 3"], ["full", "0.081", "2 of 3"]]
    assert [row[5] for row in levels.rows] == ["–", "–", "1 of 2", "1 of 2"]


@pytest.mark.parametrize("finding", ["told apart", "likely leak", "too few scenes", "no groups", "no network"])
def test_a_scores_page_says_what_it_found_and_what_it_left_out(tmp_path, finding):
    verdict = made_up_verdict(finding=finding)
    page = score_page(tmp_path, verdict)
    assert verdict.sentence in page.sections["Verdict"]
    assert ("✕" if finding == "told apart" else "?") in page.sections["Verdict"]
    assert "too small for them: J" in page.text and "controls were not run" in page.text


@pytest.mark.parametrize("source", ["stand-in", "airsas"])
def test_only_the_stand_in_brings_its_banner(tmp_path, source):
    page = score_page(tmp_path, made_up_verdict(), source=source)
    assert f"Measured side: {source}" in page.text
    assert (("div", {"class": "source flagged"}) in page.tags) == (source == "stand-in")
    assert ("use the stand-in" in page.text) == (source == "stand-in")


def test_markup_stays_text_wherever_it_stands(tmp_path):
    def written(text):
        table = Table(text, [text, text], [[text, Gauge(text, 0.5, (0, 1))]])
        blocks = [text, table, Picture(text, DOT), Folded(text, [Statement(text, text)])]
        records = [made_up_record(measured_source=text)]
        write_page(tmp_path / "index.html", text, text, source_note(records), [Section(text, blocks, {text: text})])
        return Page(tmp_path / "index.html")

    plain, marked = written("WORD"), written(MARKUP)
    assert marked.text == plain.text.replace("WORD", MARKUP)
    assert [(tag, list(own)) for tag, own in marked.tags] == [(tag, list(own)) for tag, own in plain.tags]
    assert {own[name] for _, own in marked.tags for name in ("alt", "data-column") if name in own} == {MARKUP}


def test_a_file_names_hidden_characters_are_spelt_out(tmp_path):
    write_page(tmp_path / "index.html", "é\udce9\u202e\x1b", "", "", [])
    assert r"é\udce9\u202e\x1b" in Page(tmp_path / "index.html").text


def test_a_chart_is_kept_exactly_and_speckle_is_made_smaller(tmp_path):
    chart, speckle = np.eye(50) * 255, np.random.default_rng(0).normal(128, 25, (450, 450))
    pictures = [Picture("", png(levels)) for levels in (chart, speckle)]
    write_page(tmp_path / "index.html", "", "", "", [Section("", pictures)])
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
    write_study_page(tmp_path / "page.html", records, made_up_findings(), dict.fromkeys(PICTURES, DOT))
    assert "in 1 of 1 conditions. " in Page(tmp_path / "page.html").sections["Verdicts"]
