"""The tutorial runs, and what its text claims is so. It takes about a CPU minute."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

PAGE = Path(__file__).parents[1] / "docs" / "tutorial.md"


@pytest.mark.long
def test_the_tutorial_runs_and_tells_the_truth(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text, session = PAGE.read_text("utf-8"), {}
    exec("\n".join(re.findall(r"^```python\n(.*?)^```", text, re.M | re.S)), session)
    plt.close("all")
    score, fit, ranking, before, after = (session[name] for name in ("score", "fit", "ranking", "before", "after"))

    assert (score.verdict.finding, len(score.records)) == ("told apart", 3)
    assert all(control.sentence.startswith("Control passed") for control in score.controls)
    assert session["diagnosis"].faults == ["missing texture", "missing noise"]
    for row in fit.table.itertuples():
        assert row.low < session["hidden"][row.parameter] < row.high
    assert list(ranking.table.name) == ["fitted", "with patches", "first guess"]
    assert "The two sets of chips were not told apart" in capsys.readouterr().out
    assert before.loss > 0.1
    assert abs(after.loss) < 0.05
    assert {path.name for path in tmp_path.glob("*.png")} == set(re.findall(r"!\[.*\]\((.*)\)", text))
