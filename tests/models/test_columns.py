"""Curves, bags and sparse vectors, against a model that is scored in NumPy from its file as the manual describes it."""

import itertools
import json
import pickle
import struct

import jpype
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from safetensors import safe_open
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score

import mxbridge as mx
from mxbridge._jvm import java_class
from mxbridge._models import rows as rows_module
from mxbridge._models.frames import rows_for

MASK = 2**64 - 1


def splitmix(value):
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 & MASK
    value = (value ^ value >> 27) * 0x94D049BB133111EB & MASK
    return value ^ value >> 31


class Stored:
    def __init__(self, estimator, folder):
        estimator.save(folder / "model")
        with safe_open(folder / "model", "np") as file:
            self.model = json.loads(json.loads(file.metadata()["application"])["model"])
            self.linear, self.factors = (
                dict(zip(file.get_tensor(f"{name}/keys").tolist(), file.get_tensor(f"{name}/weights"), strict=True))
                if name == "linear" or self.model["factors"]
                else {}
                for name in ("linear", "factors")
            )
        self.fields = {field["name"]: field for field in self.model["fields"]}

    def features(self, name, value):
        field = self.fields[name]
        if field["kind"] != "curve":
            items = {value} if field["kind"] == "category" else set(value)
            return {int(key): len(items) ** -0.5 for key in mx.hash_keys(sorted(items), field=name)}

        def key(salt, number):
            (bits,) = struct.unpack("Q", struct.pack("d", number))
            own = int(mx.hash_keys([""], field=name)[0])
            return int(np.uint64(splitmix(splitmix(own + salt & MASK) ^ bits)).astype(np.int64))

        knots, rounded = field["knots"], float(np.float32(value))
        shares = {key(1, knot): np.interp(value, knots, np.equal(knots, knot) * field["gains"]) for knot in knots}
        return shares | ({key(2, rounded): 0.3} if rounded in field["spikes"] else {})

    def output(self, row):
        features = [each for name, value in row.items() for each in self.features(name, value).items()]
        linear = sum(x * self.linear.get(key, [0])[0] for key, x in [(1, 1), *features])
        vectors = [x * self.factors[key] for key, x in features if key in self.factors]
        return linear + sum(a @ b for a, b in itertools.combinations(vectors, 2))

    def predict(self, row):
        return self.model["label"]["center"] + self.model["label"]["scale"] * self.output(row)


def films(count, seed=0):
    random = np.random.default_rng(seed)
    genres = [random.choice(list("abcdefgh"), random.integers(4), replace=False).tolist() for _ in range(count)]
    price = np.where(random.random(count) < 0.2, 9.99, random.uniform(0, 30, count))
    X = pd.DataFrame({"user": random.choice(["u1", "u2", "u3"], count), "genres": genres, "price": price})
    y = np.sin(price / 4) + (price == 9.99) + [("a" in each) - ("b" in each) for each in genres]
    return X, y + random.normal(0, 0.1, count)


@pytest.fixture(scope="module")
def fitted():
    return mx.FMRegressor(factors=3, epochs=5, factor_l2=0.001).fit(*films(3000))


def kind_of(tmp_path, values, **arguments):
    model = mx.FMRegressor(epochs=1, **arguments).fit({"x": values}, np.arange(len(values)))
    return Stored(model, tmp_path).fields["x"]["kind"]


def test_a_score_is_the_formula_of_the_manual(fitted, tmp_path):
    stored, (X, _) = Stored(fitted, tmp_path), films(40, seed=1)
    X.loc[:2, "price"] = [-5, 1e6, stored.fields["price"]["knots"][3]]
    assert stored.fields["price"]["spikes"] == [float(np.float32(9.99))]
    assert fitted.predict(X) == pytest.approx([stored.predict(row) for row in X.to_dict("records")], abs=1e-5)


def test_contributions_are_the_shapley_values_of_the_fields(fitted, tmp_path):
    stored, (X, y) = Stored(fitted, tmp_path), films(10, seed=1)
    (chunk,) = rows_for(fitted._machine, X, y, None).chunks()
    for row, found in zip(X.to_dict("records"), fitted._machine.explain(chunk.rows), strict=True):
        shapley = dict.fromkeys(row, 0)
        for order in itertools.permutations(row):
            scores = [stored.predict({name: row[name] for name in order[:count]}) for count in range(4)]
            for name, gain in zip(order, np.diff(scores), strict=True):
                shapley[name] += gain / 6
        assert found == pytest.approx([*shapley.values(), stored.predict({})], abs=1e-5)


def test_a_curve_a_spike_and_a_bag_are_learned(fitted):
    X, y = films(1000, seed=1)
    assert fitted.score(X, y) > 0.93


def test_java_scores_and_explains_as_python_does(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    (expected,) = fitted.predict({"user": ["u1"], "genres": [["a", "c"]], "price": [9.99]})
    with java_class("io.mxbridge.model.FactorizationMachine").load(tmp_path / "model") as model:
        for genres in ("c|a", java_class("java.util.Set").of("a", "c"), jpype.JArray(jpype.JString)(["a", "c", "a"])):
            row = java_class("java.util.Map").of("user", "u1", "genres", genres, "price", jpype.JFloat(9.99))
            assert model.predict(row) == pytest.approx(expected, abs=1e-6)
            assert sum(model.explain(row).values()) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([1.5, 2, 3], "curve"),
        (["1.5", "", "n/a", "2", "unknown"], "curve"),
        (["$1,200.50", "$3.10"], "curve"),
        ([1.0, 2.0, np.nan], "category"),
        (["1.1", "1.9", "1.10"], "category"),
        (["008.45", "250.01", "401.9"], "category"),
        (["a", "b", "1.5"], "category"),
        (["10.0.0.1", "10.0.0.2"], "category"),
        ([[1], [], None], "bag"),
        (["a|b", "a"], "category"),
    ],
)
def test_the_first_rows_decide_the_kind_of_a_column(tmp_path, values, kind):
    assert kind_of(tmp_path, values) == kind


def test_a_kind_that_is_given_outranks_the_guess(tmp_path):
    assert kind_of(tmp_path, [1.5, 2], categorical="x") == "category"
    assert kind_of(tmp_path, [1, 2], numeric="x") == "curve"
    with pytest.raises(ValueError, match="'x' cannot be both numeric and multi"):
        kind_of(tmp_path, [1, 2], numeric="x", multi=[0])


def test_text_in_a_guessed_column_is_a_key_of_its_own():
    texts = {"free": -3, "inf": 4, "1e40": 2, "€2.50": 1}
    prices = [f"${each:.2f}" for each in np.random.default_rng(0).uniform(1, 9, 1200)] + list(texts) * 200
    model = mx.FMRegressor().fit({"price": prices}, [texts.get(price, 0) for price in prices])
    assert model.predict({"price": ["$5.00", *texts]}) == pytest.approx([0, *texts.values()], abs=0.1)
    assert model.predict({"price": ["never seen"]}) == model.predict({"price": [None]})


def test_a_column_that_is_mostly_zeros_has_knots_for_the_rest():
    random = np.random.default_rng(0)
    gain = np.where(random.random(20_000) < 0.95, 0, random.uniform(0, 20, 20_000))
    model = mx.FMRegressor(epochs=10).fit({"gain": gain}, np.sin(gain))
    points = np.linspace(1, 19, 10)
    assert model.predict({"gain": points}) == pytest.approx(np.sin(points), abs=0.15)


def test_knots_follow_a_column_that_drifts_and_stay_few(tmp_path):
    random, model = np.random.default_rng(0), mx.FMRegressor(numeric=["time"], batch_size=20)
    for day in range(10):
        time = day + random.random(8000)
        model.partial_fit({"time": time}, np.sin(7 * time) + random.normal(size=len(time)))
    today = np.linspace(9, 10, 50)
    assert model.score({"time": today}, np.sin(7 * today)) > 0.9
    assert len(Stored(model, tmp_path).fields["time"]["knots"]) == 64


BAGS = [["a", "b"], [], ["c"], ["b", "c", "é"]]
AS_BAGS = {
    "another order, repeats and gaps": [["b", "a", "a"], None, ["c", None, ""], ["é", "c", "b"]],
    "sets": list(map(set, BAGS)),
    "arrays": pd.Series([np.array(each, object) for each in BAGS]),
    "a slice of Arrow's": pa.array([["x"], *BAGS], pa.list_(pa.string()))[1:],
    "chunks": pa.chunked_array([BAGS[:1], BAGS[1:]], pa.large_list(pa.large_string())),
    "Polars": pl.Series(BAGS, dtype=pl.List(pl.Categorical)),
    "text": ["a::b", "", "c", "b::c::é"],
    "untidy text": [" a :: b::", None, "::c", "b::c::e\u0301::b"],
    "lists that pandas wrote": list(map(str, BAGS)),
    "JSON": list(map(json.dumps, BAGS)),
}


@pytest.mark.parametrize("form", AS_BAGS)
def test_a_set_of_values_is_the_same_however_it_comes(form):
    def fit(values, **arguments):
        return mx.FMRegressor(factors=2, multi_separator="::", **arguments).fit({"tags": values}, [1, 2, 3, 5])

    expected = fit(BAGS).predict({"tags": BAGS})
    assert len(set(expected)) == 4
    np.testing.assert_array_equal(fit(AS_BAGS[form], multi="tags").predict({"tags": BAGS}), expected)
    np.testing.assert_array_equal(fit(BAGS).predict({"tags": AS_BAGS[form]}), expected)


def test_a_bad_item_is_refused_with_its_row():
    with pytest.raises(ValueError, match="row 2: in column 'tags', bytes must be UTF-8"):
        mx.FMRegressor().fit({"tags": [[b"a", b"b"], [b"c", b"d"], [b"\xff"]]}, [1, 2, 3])


def test_long_bags_fill_the_shuffle_buffer_by_their_values(monkeypatch):
    monkeypatch.setattr(rows_module, "BUFFER_CELLS", 200)
    X = {"a": [[f"{row}-{item}" for item in range(row * 7 % 130)] for row in range(50)], "b": [["x", "y"]] * 50}
    model = mx.FMRegressor(epochs=1).fit(X, np.arange(50))._machine
    (whole,) = rows_for(model, X, np.arange(50), None).chunks()
    sizes, scores = [], []
    for chunk in rows_for(model, X, np.arange(50), None).buffers():
        sizes.append((len(chunk.rows), len(chunk.rows.entries)))
        scores += model.predict(chunk.rows).tolist()
    assert all(rows == 1 or entries <= 100 for rows, entries in sizes)
    assert scores == model.predict(whole.rows).tolist()


def words(count, seed):
    random = np.random.default_rng(seed)
    counts = scipy.sparse.random(count, 300, density=0.03, random_state=seed, format="csr")
    price = random.normal(size=count)
    X = scipy.sparse.hstack([counts, scipy.sparse.csr_matrix((count, 10**6)), 1e4 * price[:, None]], "csr")
    return X, counts @ np.random.default_rng(0).normal(size=300) + price, np.c_[counts.toarray(), price]


def test_a_sparse_matrix_is_learned_as_well_as_by_scikit_learn():
    (X, y, dense), (later, truth, later_dense) = words(5000, 1), words(2000, 2)
    model = mx.FMRegressor(epochs=20).fit(X, y)
    assert model.n_features_in_ == X.shape[1]
    assert model.score(later, truth) > Ridge().fit(dense, y).score(later_dense, truth) - 0.01
    scores = mx.FMClassifier(epochs=20).fit(X, y > 0).predict_proba(later)[:, 1]
    peer = LogisticRegression().fit(dense, y > 0).decision_function(later_dense)
    assert roc_auc_score(truth > 0, scores) > roc_auc_score(truth > 0, peer) - 0.01


def test_a_matrix_scores_the_same_in_any_form():
    X = scipy.sparse.random(200, 9, density=0.4, random_state=0, format="csr")
    model = mx.FMRegressor(factors=2, epochs=2).fit(X, np.arange(200))
    expected, halves = model.predict(X), scipy.sparse.coo_array(X / 2)
    twice = scipy.sparse.coo_array((np.tile(halves.data, 2), np.tile([halves.row, halves.col], 2)), X.shape)
    for form in (X.tocsc(), X.todok(), twice, X.toarray()):
        np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(form), expected)
    with pytest.raises(ValueError, match=r"matrix of 9 columns, got shape \(200, 8\)"):
        model.predict(X[:, :8])
    X.data[X.indptr[8]] = np.inf
    with pytest.raises(ValueError, match="row 8: inf in column 'X'"):
        model.predict(X)
