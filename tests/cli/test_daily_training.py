"""``mxbridge train`` as a team runs it each day: on many files, from yesterday's model, with weights and bounds."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss

import mxbridge as mx
from mxbridge._models import rows
from stored_inputs import STORED, record

FIRST = "--label click --weight w --multi tags --multi-separator ; --factors 2 --seed 3 --min-count 2"


@pytest.fixture
def days(mxbridge, clicks):
    random = np.random.default_rng(0)
    tags = [";".join(random.choice(list("abcdef"), size, replace=False)) for size in random.integers(4, size=3000)]
    frame = clicks.assign(tags=tags, w=random.choice([0.5, 1, 4], 3000))
    days = [frame[400 * day : 400 * (day + 1)] for day in range(7)]
    Path("logs").mkdir()
    for number, day in enumerate(days):
        day.to_csv(f"logs/{number}.csv", index=False)
    return days


@pytest.fixture
def yesterday(mxbridge, days):
    assert mxbridge(f"train logs/0.csv {FIRST} --epochs 1 --batch-size 50 --output model").status == 0


@pytest.fixture
def small_buffers(monkeypatch):
    monkeypatch.setattr(rows, "BUFFER_ROWS", 300)


@pytest.mark.parametrize(("buffer", "batch_size"), [(300, 30), (1 << 20, None)])
def test_seven_days_by_init_equal_the_same_days_through_partial_fit(mxbridge, days, buffer, batch_size, monkeypatch):
    monkeypatch.setattr(rows, "BUFFER_ROWS", buffer)
    model = mx.FMClassifier(multi=["tags"], multi_separator=";", factors=2, seed=3, min_count=2, batch_size=batch_size)
    first = f"{FIRST} --epochs 1" + (f" --batch-size {batch_size}" if batch_size else "")
    for number, day in enumerate(days):
        options = first if number == 0 else "--init model"
        assert mxbridge(f"train logs/{number}.csv {options} --output model --json").json["rows"] == 400
        model.partial_fit(day.drop(columns=["click", "w"]), day.click, sample_weight=day.w)
    expected = model.predict_proba(pd.concat(days))[:, 1]
    np.testing.assert_array_equal(mxbridge("predict model logs").predictions, expected)
    assert mxbridge("inspect model --json").json["training"]["rows"] == 2800


@pytest.mark.parametrize("kind", ["classifier", "regressor"])
@pytest.mark.parametrize("bound", ["", "--max-rows 1000"])
def test_a_released_model_goes_on_as_the_release_did_with_its_label_named(mxbridge, kind, bound):
    stored = record("models-v1.json")
    pd.DataFrame({**stored["rows"], "target": stored[kind]["labels"]}).to_csv("day.csv", index=False)
    outcome = mxbridge(f"train day.csv --label target {bound} --output model --init", str(STORED / f"{kind}-v1.model"))
    assert outcome.status == 0, outcome.err
    assert mxbridge("predict model day.csv").predictions == pytest.approx(stored[kind]["after_more_training"], rel=1e-5)


def test_the_first_days_options_may_be_given_again(mxbridge, yesterday):
    same = "--numeric price --categorical user --features user,city,price,tags --positive 1.0 --optimizer ftrl --l2 0"
    assert mxbridge(f"train logs/1.csv --init model {FIRST} {same} --learning-rate 0.1 --output given").status == 0
    mxbridge("train logs/1.csv --init model --output left_out")
    assert mxbridge("predict given logs").out == mxbridge("predict left_out logs").out


@pytest.mark.parametrize(
    "option",
    [
        "--label price",
        "--factors 0",
        "--seed 0",
        "--optimizer adagrad",
        "--factor-optimizer ftrl",
        "--learning-rate 0.5",
        "--l2 0.1",
        "--factor-l2 0.5",
        "--positive 0",
        "--numeric user",
        "--categorical price",
        "--multi city",
        "--multi-separator +",
        "--features user,city",
        "--ignore city",
        "--weight price",
        "--min-count 5",
    ],
)
def test_an_option_that_contradicts_the_model_is_refused(mxbridge, yesterday, option):
    before = Path("model").read_bytes()
    line = mxbridge(f"train logs/1.csv --init model --output model {option}").refusal
    assert line.startswith(f"mxbridge: {option.split()[0]} ")
    assert "contradicts model" in line
    assert Path("model").read_bytes() == before


def test_a_label_is_needed_unless_a_model_has_it(mxbridge, days):
    assert "required: --label" in mxbridge("train logs --output model").refusal


def test_a_broken_day_leaves_the_model_in_place_as_it_was(mxbridge, yesterday, small_buffers):
    before = Path("model").read_bytes()
    with Path("logs/2.csv").open("a") as file:
        file.write("001,Lyon,3,2,a,1\n")
    outcome = mxbridge("train logs --init model --output model")
    assert "logs/2.csv: row 402: the label 'click' is '2', a third value" in outcome.err.splitlines()[-1]
    assert Path("model").read_bytes() == before


def test_a_later_day_may_have_one_class_other_columns_and_no_weights(mxbridge, yesterday, days):
    days[1].drop(columns="w").assign(click=0, new="x").iloc[:, ::-1].to_parquet("quiet")
    outcome = mxbridge("train quiet --init model --output model --json")
    assert (outcome.json["features"], outcome.json["auc"]) == (["user", "city", "price", "tags"], None)
    assert "no column 'w'" in outcome.err
    assert mxbridge("train logs/2.csv --init model --output model --json").json["weight"] == "w"


def test_later_days_are_read_as_the_first_was(mxbridge, days):
    for number in (0, 1):
        days[number].to_csv(f"{number}.txt", index=False, header=False, sep="^")
    mxbridge("train 0.txt --no-header --separator ^ --label 4 --weight 6 --epochs 1 --output model")
    figures = mxbridge("train 1.txt --init model --output model --test 0.txt --json").json
    assert (figures["rows"], figures["measured_rows"], figures["weight"]) == (400, 400, "6")


def test_an_unbounded_model_can_be_bounded_once(mxbridge, days):
    assert mxbridge("train logs/0.csv --label click --factors 2 --epochs 1 --output model --json").json["keys"] > 80
    assert mxbridge("train logs/1.csv --init model --max-rows 80 --min-count 3 --output model").status == 0
    assert mxbridge("train logs/2.csv --init model --output model --json").json["keys"] <= 80
    described = mxbridge("inspect model --json").json
    assert (described["max_rows"], described["min_count"]) == (80, 3)
    assert "contradicts" in mxbridge("train logs/2.csv --init model --max-rows 900 --output model").refusal


def test_a_folder_gives_the_model_of_its_rows_in_one_file(mxbridge, days):
    pd.concat(days).to_csv("all.csv", index=False)
    days[0][:200].to_parquet("logs/0.csv")
    days[0][200:].iloc[:, ::-1].to_csv("logs/0b.csv", index=False, sep="\t", decimal=",")
    for data in ("all.csv", "logs"):
        assert (
            mxbridge(f"train {data} {FIRST} --epochs 2 --batch-size 50 --factor-l2 0.1 --output {data}.model").status
            == 0
        )
    assert mxbridge("predict logs.model all.csv").out == mxbridge("predict all.csv.model all.csv").out


def test_partitions_by_the_label_are_mixed_although_each_is_larger_than_the_buffer(mxbridge, clicks, small_buffers):
    clicks[:2000].to_parquet("logs", partition_cols=["click"])
    clicks[2000:].to_parquet("later", partition_cols=["click"])
    clicks[:2000].to_csv("shuffled.csv", index=False)
    mixed, shuffled = (
        mxbridge(f"train {data} --label click --test later --json --output model").json["log_loss"]
        for data in ("logs", "shuffled.csv")
    )
    assert mixed == pytest.approx(shuffled, rel=0.03)


def test_spreadsheets_in_partitions_may_each_have_their_own_habits(mxbridge, days):
    for day in (1, 2):
        Path(f"sheets/day={day}").mkdir(parents=True)
    Path("sheets/day=1/a.csv").write_text(days[1].to_csv(index=False, sep=";", decimal=",") + ";;;;;\n")
    days[2].assign(remarks="late").to_csv("sheets/day=2/a.csv", index=False)
    outcome = mxbridge(f"train sheets {FIRST} --epochs 1 --batch-size 50 --json --output model")
    assert (outcome.json["rows"], outcome.json["columns"]["price"]) == (800, "numeric")
    assert outcome.json["features"] == ["user", "city", "price", "tags", "day"]
    assert "left out 'remarks', which the first file lacks" in outcome.err


def test_a_third_number_in_a_later_file_makes_it_a_regression(mxbridge, days):
    days[6].assign(click=2).to_csv("logs/6.csv", index=False)
    assert mxbridge("train logs --label click --epochs 1 --json --output model").json["loss"] == "squared"


def test_no_file_of_a_folder_is_overwritten(mxbridge, days):
    assert "would overwrite the data file" in mxbridge("train logs --label click --output logs/3.csv").refusal


def test_train_and_inspect_say_how_each_column_was_taken(mxbridge, days):
    days[0].assign(version=1.5, seen=[[1, 2]] * 400).assign(rate=days[0].price / 7).to_parquet("day")
    line = f"train day {FIRST} --categorical version --ignore rate --max-rows 999 --epochs 1 --output model"
    categorical, multi = dict.fromkeys(["user", "city", "version"], "categorical"), {"tags": "multi", "seen": "multi"}
    assert mxbridge(f"{line} --json").json["columns"] == {**categorical, "price": "numeric", **multi}
    for command in (line, "inspect model"):
        printed = " ".join(mxbridge(command).out.split())
        for fact in ("categorical user, city, version", "numeric price", "multi-valued tags, seen", "weight w"):
            assert fact in printed
    assert "min count 2 max rows 999" in printed


def overfitting(random, count):
    """Users have a weak effect and few rows, so later passes learn noise."""
    user = random.integers(300, size=count)
    chance = expit(np.random.default_rng(0).normal(0, 0.8, 300)[user])
    return pd.DataFrame({"user": user, "click": (random.random(count) < chance).astype(int)})


@pytest.mark.parametrize("start", ["--label click --batch-size 20", "--init first"])
@pytest.mark.parametrize("buffer", [300, 1 << 20])
def test_validation_stops_early_and_keeps_the_best_pass(mxbridge, start, buffer, monkeypatch):
    monkeypatch.setattr(rows, "BUFFER_ROWS", buffer)
    random = np.random.default_rng(1)
    for name, count in (("first.csv", 100), ("today.csv", 1500), ("later.csv", 1500)):
        overfitting(random, count).to_csv(name, index=False)
    mxbridge("train first.csv --label click --epochs 1 --batch-size 20 --output first")
    figures = mxbridge(f"train today.csv {start} --validate later.csv --plot curve.svg --json --output best").json

    def after(epochs):
        return mxbridge(f"train today.csv {start} --epochs {epochs} --test later.csv --json --output {epochs}").json

    best = figures["epochs"]
    assert figures["measured_on"] == "validation"
    assert after(best - 1)["log_loss"] > after(best)["log_loss"] == figures["log_loss"] < after(best + 2)["log_loss"]
    assert mxbridge("predict best later.csv").out == mxbridge(f"predict {best} later.csv").out
    assert "<!-- validation" in Path("curve.svg").read_text()


def test_validation_rows_choose_the_factors_penalty_and_epochs_is_a_limit(mxbridge, days):
    outcome = mxbridge(
        f"train logs/[0-4].csv {FIRST} --epochs 2 --batch-size 50 --validate logs/[56].csv --json --output model"
    )
    assert (outcome.json["measured_rows"], outcome.json["epochs"]) == (800, 2)
    assert "trying factor L2" in outcome.err
    assert outcome.json["log_loss"] == pytest.approx(mxbridge("evaluate model logs/[56].csv --json").json["log_loss"])


@pytest.mark.parametrize("options", ["", "--epochs 1"])
def test_down_sampled_negatives_with_weights_give_calibrated_scores(mxbridge, options):
    random = np.random.default_rng(0)
    site, ad = random.integers(20, size=(2, 200_000))
    chance = expit(random.normal(0, 0.7, 20)[site] + random.normal(0, 0.7, 20)[ad] - 4)
    frame = pd.DataFrame({"site": site, "ad": ad, "click": (random.random(200_000) < chance).astype(int)})
    kept = frame[(frame.click == 1) | (random.random(200_000) < 0.05)]
    kept.assign(w=np.where(kept.click, 1, 20)).to_csv("sampled.csv", index=False)
    frame.to_parquet("all")

    figures = mxbridge(f"train sampled.csv --label click --weight w {options} --json --output model").json
    predicted = mxbridge("predict model all").predictions
    assert predicted.mean() == pytest.approx(chance.mean(), rel=0.07)
    assert log_loss(frame.click, predicted) < 1.01 * log_loss(frame.click, chance)
    constant = log_loss(frame.click, np.full(200_000, chance.mean()))
    assert figures["baseline"]["log_loss"] == pytest.approx(constant, rel=0.1)


@pytest.mark.parametrize("weight", ["-1", "inf", "nan", "", "heavy"])
def test_a_bad_weight_is_an_error_with_its_file_and_row(mxbridge, days, weight):
    with Path("logs/4.csv").open("a") as file:
        file.write(f"001,Lyon,3,1,a,{weight}\n")
    assert "logs/4.csv: row 402: " in mxbridge(f"train logs {FIRST} --output model").refusal


def test_thirty_days_of_drifting_ids_lose_little_within_max_rows(mxbridge):
    random = np.random.default_rng(0)
    effects, losses, keys = random.normal(size=4000), {"capped": [], "free": []}, {}
    for day in range(30):
        # An ad runs for four days, and a visitor comes once.
        ad = 25 * day + random.integers(100, size=1000)
        click = (random.random(1000) < expit(effects[ad] - 1)).astype(int)
        pd.DataFrame({"ad": ad, "visitor": 1000 * day + np.arange(1000), "y": click}).to_csv("day.csv", index=False)
        for name, bound in (("capped", "--max-rows 1500"), ("free", "")):
            start = f"--init {name}" if day else f"--label y --epochs 1 --batch-size 50 {bound}"
            figures = mxbridge(f"train day.csv {start} --json --output {name}").json
            losses[name].append(figures["log_loss"])
            keys[name] = max(keys.get(name, 0), figures["keys"])
    assert keys["capped"] <= 1500 < keys["free"] / 20
    assert np.mean(losses["capped"]) < 1.01 * np.mean(losses["free"])
    assert np.mean(losses["free"]) < 0.98 * figures["baseline"]["log_loss"]
