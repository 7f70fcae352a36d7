import shutil

import numpy as np
import pytest

from stored_inputs import CODED_ROWS, FRACTION_ROWS, STORED, coded_fractions, coded_model, record


@pytest.mark.parametrize("optimizer", ["ftrl", "gradient_descent"])
def test_a_fit_resumes_from_a_checkpoint_of_version_1(spark, tmp_path, optimizer):
    expected = record("coded-v1.json")[optimizer]
    shutil.copy(STORED / f"coded-{optimizer}-v1.model", tmp_path / "checkpoint")
    model = coded_model(spark, optimizer, tmp_path / "checkpoint", epochs=2)
    assert [report.step for report in model.history_] == expected["steps"]
    np.testing.assert_allclose(model.predict_proba(CODED_ROWS)[:, 1], expected["resumed"], rtol=1e-6)


def test_a_column_of_fractions_stays_a_category_in_a_checkpoint_of_version_1(spark, tmp_path):
    shutil.copy(STORED / "coded-fractions-v1.model", tmp_path / "checkpoint")
    model = coded_fractions(spark, tmp_path / "checkpoint", epochs=2)
    assert [report.step for report in model.history_] == [2, 3]
    assert model.predict_proba(FRACTION_ROWS)[:, 1].tolist() == record("coded-fractions-v1.json")["resumed"]
