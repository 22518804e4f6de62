"""Scores that a result remembers, curves over whole runs, and tidy tables. All is worked on paper, in plain Python."""

import csv
import json
import pickle
import sys
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

from experiments import Experiment, Measure, Trial, compare, load, lower_is_better, plot, plot_sensitivity, sweep
from experiments.checking import verify
from experiments.cli import main
from experiments.harness.analysis.curves import curves_of
from experiments.harness.plotting.figures import draw_curve
from experiments.harness.seeding import seeds_of
from experiments.harness.storage.store import Store
from experiments.harness.storage.thinning import thinned
from rlglue import BaseAgent, BaseEnvironment, Diverged, SettingsError

pytestmark = pytest.mark.filterwarnings("ignore:.*(identical|no mean)")
RUN_OF = {seed: run for run in range(4) for seed in seeds_of(0, run)[:2]}


class Script(BaseEnvironment):
    """Run i's episodes have the lengths in row i, the last for ever. Each step pays −1."""

    def env_init(self, info):
        rows = info.get("lengths", [[4, 2, 1], [8, 6, 3]])
        self.lengths, self.episode = rows[RUN_OF.get(info["seed"], 0) % len(rows)], -1

    def env_start(self):
        self.episode += 1
        self.left = self.lengths[min(self.episode, len(self.lengths) - 1)]
        return 0

    def env_step(self, action):
        self.left -= 1
        return -1.0, 0, self.left == 0


class Counter(BaseAgent):
    """Its error is `size` at first, and halves after each episode. Run 1 diverges at step `fails_at`."""

    def agent_init(self, info):
        self.error, self.clock, self.note = info.get("size", 8.0), 0, info.get("steps")
        self.fails_at = info.get("fails_at") if RUN_OF.get(info["seed"], 1) == 1 else info.get("fails_at") and None

    def agent_start(self, observation):
        return 0

    def agent_step(self, reward, observation):
        self.clock += 1
        if self.clock == self.fails_at:
            raise Diverged
        return 0

    def agent_end(self, reward):
        self.clock += 1
        self.error /= 2


def error(agent, environment):
    return agent.error


def clock(agent, environment):
    return agent.clock


def longest(result):
    return np.nanmax(result.steps, axis=1)


def noisy(seeds, size=1.0):
    return {"error": size + seeds.agent % 7 / 100, "path": [size, 3 * size]}


MEASURES = {
    "error": Measure(error, lower_is_better=True, from_start=True, bounds=(0, None)),
    "clock": Measure(clock, every=5),
}
JOB = Experiment(Script, Counter, runs=2, episodes=3, measures=MEASURES)
TIMED = replace(JOB, episodes=None, total_steps=15)  # episodes of 4, 2 and nine of 1; and of 8, 6 and a stump of 1


def run(job=JOB, store=None, **changes):
    return replace(job, **changes).run(workers=1, store=store)


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("job", "name", "expected"),
    [
        (JOB, "steps", [7 / 3, 17 / 3]),
        (JOB, "final_return", [-1, -3]),
        (replace(JOB, episodes=21, env_info={"lengths": [[9] * 18 + [1, 2, 6]]}), "final_return", [-3, -3]),
        (TIMED, "final_return", [-1, -6]),  # the stump does not flatter run 1
        (replace(TIMED, env_info={"lengths": [[2, 99]]}), "final_return", [-13, -13]),  # nor is a stuck agent excused
        (JOB, "auc:error", [7 / 3, 7 / 3]),
        (TIMED, "final:error", [8 / 2**11, 2]),
        (TIMED, "auc:error", [(16 + 4 + 2 - 2**-8) / 15, (32 + 12 + 2) / 15]),
        (JOB, "final:clock", [5, 15]),
        (JOB, "auc:clock", [5, 10]),
    ],
)
def test_scores_on_paper(job, name, expected):
    assert run(job).scores(name) == pytest.approx(expected) == run(job, score=name).scores()


def test_a_bad_score_is_refused_before_any_run():
    for score, message in [("stepz", "Did you mean 'steps'"), ("auc:eror", "It has: error, clock"), (3, "not 3")]:
        with pytest.raises(SettingsError, match=message):
            replace(JOB, score=score)
    with pytest.raises(SettingsError, match="A trial has no episodes"):
        Trial(noisy, score="steps")
    with pytest.raises(SettingsError, match="It has: error, path"):  # only its first run can tell
        Trial(noisy, runs=10**5, score="final:eror").run(workers=1)


def test_a_measures_direction_holds_everywhere():
    small, large = run(agent_info={"size": 1}, runs=4), run(runs=4)
    assert compare({"small": small, "large": large}, score="final:error").winner == "small"
    assert compare({"small": small.scored_by("auc:error"), "large": large}).winner == "small"
    assert run(runs=4, score="steps").quartiles() == (17 / 3, 17 / 3, 7 / 3)
    assert run(TIMED).quartiles("final:error").worse == 2
    assert "auc:error (lower is better)" in str(run(score="auc:error"))
    with pytest.raises(SettingsError, match="different scores"):
        compare(small.scored_by("steps"), large.scored_by("final_return"))
    with pytest.raises(SettingsError, match="disagree"):
        compare(small, run(measures={"error": error}), score="final:error")


@pytest.mark.parametrize(
    ("job", "score"),
    [
        (JOB, "final:error"),
        (replace(JOB, score="final:error"), None),
        (Trial(noisy, runs=2), lower_is_better("auc:path")),
    ],
)
def test_a_sweep_follows_the_direction_also_when_loaded(job, score, tmp_path):
    found = sweep(job, {"size": [4, 1, 2]}, score=score, store=tmp_path, workers=1)
    assert found.settings == load(tmp_path).ranked()[0].settings == {"size": 1}
    assert verify(tmp_path, sample=0).verdicts[0].status == "match"


def test_a_folder_remembers_its_latest_score_and_reuses_its_runs(tmp_path):
    first = run(store=tmp_path, score="steps")
    assert load(tmp_path).score == first.score and load(tmp_path).scores().tolist() == [7 / 3, 17 / 3]
    second = run(store=tmp_path, score=lower_is_better(longest), runs=3)
    assert second.seconds[:2].tolist() == first.seconds.tolist()
    for result in (load(tmp_path), pickle.loads(pickle.dumps(second)), thinned(second)):
        assert result.scores().tolist() == [4, 8, 4] and "longest (lower is better)" in str(result)
    assert load(tmp_path).first(2).scores().tolist() == [4, 8]
    assert compare(load(tmp_path), second).estimates["Counter #1"].mean == 16 / 3
    run(store=tmp_path, runs=3)
    assert load(tmp_path).scores().tolist() == [-7, -17, -7]


def test_runs_outlast_a_score_that_raises(tmp_path):
    with pytest.raises(ZeroDivisionError):
        run(store=tmp_path, score=lambda result: 1 / 0)
    assert list(tmp_path.glob("runs.partial/*.npz"))


@pytest.mark.parametrize("score", ["final_return", longest])
@pytest.mark.parametrize("keep", [lambda result: result, thinned])
def test_verify_confirms_a_remembered_score(score, keep, tmp_path):
    result = keep(run(score=score, measures={}))
    Store(tmp_path, result.description).finish(result)
    assert verify(tmp_path, __file__, workers=1)
    stored = json.loads((tmp_path / "score.json").read_text())
    (tmp_path / "score.json").write_text(json.dumps(stored | {"values": stored["values"][::-1]}))  # the same mean
    assert "score.json" in str(found := verify(tmp_path, __file__, workers=1)) and not found


def test_curves_on_paper():
    by_step = curves_of(run(), "returns", "steps")
    assert by_step.x.tolist() == list(range(1, 18)) and by_step.first_end == 7
    assert by_step.values.tolist() == [[-4] * 4 + [-2] * 2 + [-1] * 11, [-8] * 8 + [-6] * 6 + [-3] * 3]
    assert curves_of(run(TIMED), "steps", "steps").values[1].tolist() == [8] * 8 + [6] * 7
    assert curves_of(run(TIMED), "steps").values.tolist() == [[4, 2] + [1] * 9, [8] + [6] * 10]
    assert curves_of(run(), "error").values[0].tolist() == [8, 4, 2, 1]
    assert curves_of(run(), "error", "steps").values[0, :9].tolist() == [8, 8, 8, 8, 4, 4, 2, 1, 1]
    assert curves_of(run(), "clock").values.tolist() == [[5, 5, 5], [5, 10, 15]]
    assert (curves_of(run(TIMED, total_steps=2500), "reward_rate").values == -1).all()
    long = run(TIMED, total_steps=3000, env_info={"lengths": [[700, 5, 2, 1000, 1293]]})
    assert curves_of(long, "returns", "steps").values.mean() == pytest.approx(long.scores("mean_return")[0])


def test_a_curve_covers_the_longest_run_and_ends_where_one_failed():
    figure = run().plot(x="steps")
    assert [line.get_xdata()[-1] for line in figure.axes[0].lines] == [7, 17]
    assert "keep their last value" in figure.get_suptitle()
    failed = run(TIMED, agent_info={"fails_at": 10})
    [line] = failed.plot(x="steps").axes[0].lines
    assert np.isfinite(line.get_ydata()).sum() == 8 and "1 of 2 runs diverged" in line.get_label()


def test_smoothing_recovers_after_a_gap():
    [line] = run(TIMED, measures={"error": error}).plot(measure="error", x="steps", smooth=2).axes[0].lines
    assert np.isnan(line.get_ydata()[:8]).all() and line.get_ydata()[8] == (4 + 4 + 1 / 2 + 1 / 4) / 4


def test_plots_share_axes_and_take_log_scales(tmp_path):
    axes, other = Figure().subplots(2)
    assert plot(run(), measure="error", ax=axes, smooth=2) is axes.figure
    plot({"more": run(runs=3)}, score="auc:error", ax=axes, log=True, log_x=True, path=tmp_path / "a.png")
    first, second = axes.lines
    assert first.get_xydata().tolist() == [[0, 8], [1, 4], [2, 3], [3, 1.5]] and second.get_xdata()[0] == 1
    assert first.get_color() != second.get_color() and "2 or 3 runs" in axes.get_legend().get_title().get_text()
    assert (axes.get_xscale(), axes.get_yscale(), other.has_data()) == ("log", "log", False)
    assert (tmp_path / "a.png").exists()


def band(axes):
    heights = np.concatenate([path.vertices[:, 1] for shape in axes.collections for path in shape.get_paths()])
    return heights.min(), heights.max()


def test_no_band_leaves_the_possible_range():
    assert band(run(max_steps=9).plot(measure="steps").axes[0]) == (1, 9)
    assert band(run().plot(measure="steps").axes[0])[1] > 20  # with no cap, nothing is cut off above
    assert band((figure := run().plot()).axes[0]) == (-8, -1) and "cut at" in figure.get_suptitle().replace("\n", " ")
    assert band(run(TIMED).plot(measure="error").axes[0])[0] == 0
    draw_curve(axes := Figure().subplots(), [1, 2], [[0, 1], [1, 1], [0, 0]], "a share")
    assert band(axes) == (0, 1)
    assert band(plot_sensitivity({"a": {1: run(max_steps=9)}}, score="steps").axes[0]) == (1, 9)


def test_sensitivity_curves():
    job = replace(JOB, score="final:error")
    sweeps = {
        name: sweep(job, {"size": sizes, "steps": [1, 2]}, workers=1)
        for name, sizes in [("a", [8, 16]), ("b", [80, 8])]
    }
    axes = plot_sensitivity(sweeps).axes[0]
    curves = {line.get_label(): line.get_xydata().tolist() for line in axes.get_legend_handles_labels()[0]}
    assert curves == {"a": [[8, 1], [16, 2]], "b": [[8, 1], [80, 10]]} and axes.get_xscale() == "log"
    assert sweeps["a"].plot(by="steps").axes[0].get_legend_handles_labels()[1] == ["steps=1", "steps=2"]
    with pytest.raises(SettingsError, match="Did you mean 'size'"):
        plot_sensitivity(sweeps, setting="sise")
    figure = plot_sensitivity({"n=1": {0.1: [1, 3], 0.2: [5, np.inf], 0.3: [2, 2]}}, setting="α")
    assert np.array_equal(figure.axes[0].lines[0].get_ydata(), [2, np.nan, 2], equal_nan=True)
    assert figure.axes[0].lines[-1].get_xdata().tolist() == [0.2] and "failed" in figure.get_suptitle()


def test_tidy_tables():
    pytest.importorskip("pandas")
    result = run(agent_info={"size": 8, "steps": "=1+1"}, env_info={"lengths": [[4, 2, 1], [8, 6, 3]]}, score="steps")
    episodes, runs, taken = (result.to_frame(per) for per in (None, "run", "measurement"))
    assert episodes[["run", "episode", "steps", "step", "return", "error", "clock"]].fillna(0).to_numpy()[
        :4
    ].tolist() == [
        [0, 1, 4, 4, -4, 4, 0],
        [0, 2, 2, 6, -2, 2, 5],
        [0, 3, 1, 7, -1, 1, 5],
        [1, 1, 8, 8, -8, 4, 5],
    ]
    assert (
        runs.iloc[1].to_dict().items()
        >= {
            **{"agent": "Counter", "size": 8, "setting.steps": "=1+1", "env.lengths": "((4,2,1),(8,6,3))"},
            **{"agent_seed": seeds_of(0, 1).agent, "status": "finished", "score": 17 / 3, "final:clock": 15},
        }.items()
    )
    errors = taken.query("measure == 'error' and run == 1")
    assert errors[["episode", "step", "value"]].to_numpy().tolist() == [[0, 0, 8], [1, 8, 4], [2, 14, 2], [3, 17, 1]]
    assert thinned(result).to_frame()["score"].tolist() == runs["score"].tolist()
    assert thinned(result, ["error"]).to_frame("episode")["error"].tolist() == [4, 2, 1] * 2
    assert thinned(result, ["error"]).initial["error"].tolist() == [8, 8]
    trial = Trial(noisy, {"size": 2}, runs=2).run(workers=1)
    assert trial.to_frame()["error"].tolist() == trial.measures["error"].tolist()
    assert trial.to_frame("measurement").query("measure == 'path'")["value"].tolist() == [2, 6, 2, 6]
    with pytest.raises(SettingsError, match="it is a trial"):
        trial.to_frame("episode")


@pytest.mark.parametrize("per", ["run", "episode", "measurement"])
def test_export_needs_no_pandas_keeps_failed_runs_and_writes_no_formula(per, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    result = run(store=tmp_path / "r", agent_info={"fails_at": 1, "steps": "=1+1", "size": -1})
    main(["export", str(tmp_path / "r"), "--per", per, "--out", str(tmp_path / "a.csv")])
    rows = table(tmp_path / "a.csv")
    assert {(row["run"], row["status"]) for row in rows} == {("0", "finished"), ("1", "diverged")}
    assert (rows[0]["setting.steps"], rows[0]["size"]) == ("'=1+1", "-1") and "nan" not in str(rows)
    with pytest.raises(SettingsError, match="needs pandas"):
        result.to_frame()


def test_the_commands_take_scores_and_axes(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    task = ["--env", f"{__file__}:Script", "--agent", f"{__file__}:Counter", "--runs=2", "--episodes=3", "--workers=1"]
    main(["run", *task, "--score", "steps", "--out", "a"])
    main(["sweep", *task, "--score", "final_return", "--grid", "size=1,2", "--out", "b"])
    assert (load("a").score.name, load("b").score.name) == ("steps", "final_return")
    capsys.readouterr()
    main(["compare", "a", "b", "--score", "mean_return"])
    assert "mean_return" in capsys.readouterr().out
    main(["plot", "a", "b", "--x", "steps", "--score", "steps", "--log-x", "--log"])
    main(["plot", "b", "--setting", "size", "--score", "steps"])
    main(["export", "b"])
    assert list(table(tmp_path / "episodes.csv")[0]) == ["run", "episode", "steps", "return", "cut_off", "run_status"]
    main(["export", "b", "--per", "run"])
    assert [row["size"] for row in table(tmp_path / "runs.csv")] == ["1", "1", "2", "2", "1", "1"]
    for bad in (["compare", "a", "b"], ["run", *task, "--score", "auc:error"], ["plot", "a", "--setting", "size"]):
        with pytest.raises(SystemExit, match="2"):
            main(bad)
