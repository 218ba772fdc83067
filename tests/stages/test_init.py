"""`sasfid init` and `sasfid repro`: a study that travels, outlives an upgrade, and runs in any shell."""

import shutil
import subprocess

import pytest
from ruamel.yaml import YAML

from sas_fidelity.cli import project_files
from sas_fidelity.cli.init import init
from sas_fidelity.cli.repro import repro
from sas_fidelity.core.errors import InputError
from tests.stages.studies import ROOT, STAGE, commit, environment, new_study, one_line, run, stages_of, stages_run

OWN_STAGE = "  mine:\n    cmd: echo mine\n\nplots:\n"


@pytest.fixture
def study(tmp_path, monkeypatch):
    for name, value in environment().items():
        monkeypatch.setenv(name, value)
    init(tmp_path / "study")
    monkeypatch.chdir(tmp_path / "study")
    return tmp_path / "study"


@pytest.fixture
def older(study, monkeypatch):
    """As version 0.1.0 left a study: other commands, the link in git, and its files known to git alone."""
    pipeline = study / "dvc.yaml"
    command = "PYTHONPATH=src SASFID_PARENT=$PPID python -m sas_fidelity.stages"
    pipeline.write_text(pipeline.read_text().replace("python src/sas_fidelity/stages", command))
    shutil.rmtree(study / ".sasfid")
    (study / "src/.gitignore").unlink()
    commit(study)
    for name in project_files.RENEWABLE:
        monkeypatch.setitem(project_files.RENEWABLE, name, run(study, "git", "rev-parse", f"HEAD:{name}").strip())
    return study


def edit(file, old, new):
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))


def test_git_gets_nothing_of_the_machine(study):
    assert not run(study, "git", "status", "--short")
    assert not {str(ROOT), str(study)} & set(run(study, "git", "log", "--patch").replace("/src/", " ").split())
    assert "src/sas_fidelity" not in run(study, "git", "ls-files")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_renewing_keeps_edits_and_data_and_untracks_the_link(older, line_end):
    edit(older / "dvc.yaml", "\nplots:\n", f"\n{OWN_STAGE}")
    edit(older / "dvc.yaml", "\n", line_end)
    edit(older / ".gitignore", "/mlartifacts/\n", "/mlartifacts/\n/notes/\n")
    (older / "params.yaml").write_text("edited")
    (older / "mlflow.db").write_text("runs")
    for _ in range(2):
        init(older)
        assert (older / "dvc.yaml").read_text() == (ROOT / "dvc.yaml").read_text().replace(
            "\nplots:\n", f"\n{OWN_STAGE}"
        )
    assert "/notes/" in (older / ".gitignore").read_text()
    assert ((older / "params.yaml").read_text(), (older / "mlflow.db").read_text()) == ("edited", "runs")
    commit(older)
    assert "src/sas_fidelity" not in run(older, "git", "ls-files")
    assert (older / "src/sas_fidelity/stages").is_dir()


@pytest.mark.parametrize(("history", "words"), [(True, "without your edit of vars"), (False, "without any edits")])
def test_edits_that_cannot_be_merged_are_named_and_kept(older, history, words):
    pipeline = older / "dvc.yaml"
    edit(pipeline, "  - run: PYTHONPATH", "  - run: nice env PYTHONPATH")
    edit(pipeline, "\nplots:\n", f"\n{OWN_STAGE}")
    edit(pipeline, "      - .sasfid/linked.txt\n", "      - .sasfid/linked.txt\n      - my_pings\n")
    mine = pipeline.read_text()
    (older / "dvc.yaml.yours").write_text("from an earlier upgrade")
    if not history:
        shutil.rmtree(older / ".git")
    with pytest.raises(InputError, match=rf"{words}.* from .*dvc\.yaml\.yours1"):
        init(older)
    renewed, given = map(YAML(typ="safe").load, (pipeline, ROOT / "dvc.yaml"))
    if history:
        given["stages"]["mine"] = {"cmd": "echo mine"}
        given["stages"]["check"]["deps"].insert(1, "my_pings")
    assert renewed == given
    assert [path.read_text() for path in sorted(older.glob("dvc.yaml.yours*"))] == ["from an earlier upgrade", mine]


def test_a_study_that_was_not_renewed_names_the_step(older):
    with pytest.raises(InputError, match=r"run `sasfid init \.`"):
        repro()
    assert "run `sasfid init .`" in one_line(run(older, *STAGE, "check", "stamp", check=False, SASFID_PARENT="1"))


def test_repro_always_asks_mlflow_again_and_mends_a_broken_link(study, monkeypatch):
    (study / "reports").mkdir()
    for name in ("mlflow.db", "reports/tracked.txt"):
        (study / name).touch()
    (study / "src/sas_fidelity").unlink()
    (study / "src/sas_fidelity").symlink_to("/another/machine")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: subprocess.CompletedProcess([], 0))
    monkeypatch.setattr("os.execvp", lambda *_: None)
    repro()
    assert not (study / "reports/tracked.txt").exists()
    assert (study / "src/sas_fidelity/stages").is_dir()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "params.yaml is empty"),
        (b"# nothing\n", "params.yaml is empty"),
        (b"- scenes\n", "holds no lines of the form"),
        (b"scenes: 4\n\tseeds: 1\n", "not valid YAML at line 2"),
        (b"scenes: 4\nscenes: 5\n", "duplicate key"),
        (b"scenes: 2020-13-45\n", "not valid YAML"),
        ("scenes: 4".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_broken_params_file_gets_a_sentence(folder, content, words):
    (folder / "dvc.yaml").touch()
    (folder / "params.yaml").write_bytes(content)
    with pytest.raises(InputError, match=words) as caught:
        repro()
    assert "\n" not in str(caught.value)


def test_no_command_needs_more_of_a_shell_than_words():
    assert not {sign for stage in stages_of(ROOT) for sign in stage.cmd} & set("=$%'\"\\|&;<>*?~`(){}!^")


def test_a_stage_runs_its_own_copy_of_the_code_and_keeps_the_users_path(tmp_path):
    package = shutil.copytree(ROOT / "src/sas_fidelity", tmp_path / "src/sas_fidelity")
    (package / "stages/probe.py").write_text("import from_a_module\n\n\ndef main():\n    print(__file__)\n")
    (tmp_path / "modules").mkdir()
    (tmp_path / "modules/from_a_module.py").touch()
    assert run(tmp_path, *STAGE, "probe", PYTHONPATH=str(tmp_path / "modules")).strip() == str(
        package / "stages/probe.py"
    )


def test_a_stage_whose_dvc_died_before_it_looked_does_nothing(study):
    script = '(sleep 0.2; DVC_STAGE=inputs exec "$@" inputs) &'
    done = subprocess.run(["sh", "-c", script, "-", *STAGE], start_new_session=True, capture_output=True, text=True)
    assert "has ended" in done.stderr
    assert not (study / "data").exists()


@pytest.mark.long
@pytest.mark.parametrize("shell", ["sh", "tcsh"])
def test_a_clone_and_its_experiments_run_by_themselves_on_older_parameters(tmp_path, shell):
    if not (shell := shutil.which(shell)):
        pytest.skip("this shell is not installed")
    study, yaml = new_study(tmp_path / "study"), YAML(typ="safe")
    params = yaml.load(study / "params.yaml")
    params["measured"] = {name: params["measured"][name] for name in ("path", "channel", "sets")}
    del params["imaging"]["dynamic_range_db"]
    yaml.dump(params, study / "params.yaml")
    commit(study)
    run(tmp_path, "git", "clone", study, "clone")
    clone = tmp_path / "clone"
    for command in (("exp", "run", "--temp"), ("repro",)):
        assert "sonar" in stages_run(run(clone, "dvc", *command, "--force", "sonar", SHELL=shell))
    run(clone, "dvc", "status", "--quiet", "link", "check", "inputs", "sonar")
    assert str(ROOT) not in (clone / "dvc.lock").read_text()
