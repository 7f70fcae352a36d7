import math
import pickle

import numpy as np

import mxbridge as mx
import mxbridge.spark
from mxbridge.coding import RoundPolicy


def test_a_fit_chooses_its_code_says_why_and_keeps_it_on_resuming(spark, tmp_path, capsys):
    data = spark.range(400, numPartitions=2).selectExpr("id % 7 as item", "id % 7 < 3 as clicked")

    def fit(epochs, **how):
        estimator = mx.FMClassifier(factors=2, batch_size=40, epochs=epochs)
        return mxbridge.spark.fit(estimator, data, "clicked", code="auto", checkpoint=tmp_path / "run", **how)

    first = fit(1, policy=RoundPolicy(deadline=60, delays={5: math.inf}))
    assert capsys.readouterr().err.count(f"mxbridge: {first.plan_.reason}") == 1
    assert "answered none" in first.plan_.reason
    assert first.plan_.code.workers == 8
    assert first.plan_.probe_seconds > 0
    assert all(5 not in step.responders and step.residual < 1e-8 for step in first.history_)

    resumed = pickle.loads(pickle.dumps(fit(2)))
    assert [step.step for step in resumed.history_] == list(range(10, 20))
    assert "checkpoint" in resumed.plan_.reason
    np.testing.assert_array_equal(resumed.plan_.code.matrix, first.plan_.code.matrix)
    assert resumed.predict({"item": [0, 6]}).tolist() == [True, False]
    assert not hasattr(resumed.fit({"item": [0, 6]}, [True, False]), "plan_")
