import jpype
import pytest

from mxbridge._jvm import java_class


def test_coded_training_on_threads_needs_no_spark():
    code = java_class("io.mxbridge.coding.GradientCodes").fractional(2, 1)
    with pytest.raises(TypeError, match="not found"):
        jpype.JClass("org.apache.spark.SparkContext")
    machine = java_class("io.mxbridge.model.FactorizationMachine").builder().numericLabel("y", 0, 1).categorical("id")
    rows = java_class("java.util.ArrayList")([java_class("java.util.Map").of("id", name) for name in "ab"])
    labels = java_class("java.util.List").of("-1", "1")
    plan = java_class("io.mxbridge.spark.training.TrainingPlan").builder(code, 2).epochs(3).build()

    training = java_class("io.mxbridge.spark.training.ThreadTraining").start(
        lambda: machine.build(), rows, labels, plan
    )

    assert len(training.finish()) == 3
    low, high = training.model().predict(rows)
    assert low < 0 < high
