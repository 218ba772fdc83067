"""Nothing on a page is cut off. The tests of the commands and of the stages check their own pages in the same way."""

import numpy as np

from sas_fidelity.report.figures import FIGURES, draw_figure
from sas_fidelity.report.gallery import Row
from sas_fidelity.report.ladder import ladder_sections
from sas_fidelity.report.page import write_page
from sas_fidelity.report.score_page import write_score_page
from sas_fidelity.report.sections import Answer, Picture, Section
from sas_fidelity.report.study_page import write_study_page
from sas_fidelity.report.style import new_figure
from tests.browser import PHONE, layout_faults
from tests.diagnosis.test_ladder import EFFECTS, made_up_ladder
from tests.made_up_records import made_up_findings, made_up_record, made_up_study, made_up_verdict

LONG = "a_survey_line_whose_name_has_no_place_to_break_" * 3
CHIPS = {LONG: Row(np.random.default_rng(0).random((6, 8, 8)), "grey level", (0, 1), captions=[LONG] * 6)}


def test_a_study_of_airsas_with_failed_runs_a_failed_control_and_a_ladder_fits(tmp_path):
    records = [
        record.model_copy(update={"condition": record.condition.model_copy(update={"measured_source": "airsas"})})
        for record in made_up_study({"K": 369, "M": 118}, (32, 512))
    ]
    records += [made_up_record(network="dead", auc=None, density=32, measured_source="airsas")]
    findings = made_up_findings("blurred").model_copy(update={"measured_source": "airsas"})
    draw_figure("figure3", records, tmp_path, tmp_path / "narrow", findings.controls)
    pngs = dict.fromkeys(FIGURES, tuple((tmp_path / own / "figure3.png").read_bytes() for own in (".", "narrow")))
    ladder = ladder_sections(*made_up_ladder(EFFECTS, ["directivity"]))
    write_study_page(tmp_path / "index.html", records, findings, pngs, [CHIPS] * 2, ladder)
    assert not layout_faults(tmp_path / "index.html")


def test_a_score_with_long_names_and_every_column_fits(tmp_path):
    shared = {"name": LONG[:49], "density": None, "verdict": made_up_verdict(gap=0.2), "measured_source": "user"}
    records = [
        made_up_record(network=LONG, repeat_aucs=[0.8], runner_up_auc=0.7, status="unsettled", **shared),
        made_up_record(auc=None, **shared),
    ]
    controls = made_up_findings("early_late").controls
    write_score_page(tmp_path / "index.html", records, controls, [LONG], {"measured": LONG}, CHIPS)
    assert not layout_faults(tmp_path / "index.html")


def test_the_check_sees_what_is_too_wide_too_small_or_too_far_down(tmp_path):
    path, answer = tmp_path / "index.html", Answer("passed", "Long. " * 200, [], "", "")
    write_page(path, "", "", "", [Section("", [Picture("wide", new_figure(1), new_figure(1)), "WORD"])], answer)
    path.write_text(path.read_text("utf-8").replace("WORD", f"<pre>{LONG}</pre>"), "utf-8")
    faults = " ".join(layout_faults(path, [PHONE]))
    assert all(words in faults for words in ("too wide: PRE", "too small to read: wide", "below the first screen"))
