"""Ctrl-C, as a real signal, while Python waits for Spark's driver."""

import math
import os
import signal
import threading
import time

import pytest

import mxbridge as mx
import mxbridge.spark
from mxbridge.coding import EncodedRidge, RoundPolicy, gradient_code

CODE = gradient_code("wait_all", 2, 0)
STUCK_IN_THE_THIRD = RoundPolicy(deadline=30, delays=[[0, 0], [0, 0], [0, math.inf]])


@pytest.fixture
def rows(spark):
    return spark.range(100, numPartitions=2).selectExpr("id % 7 as x", "id % 5 as y")


@pytest.fixture(params=["PySpark's handler", "a notebook's handler"])
def ctrl_c_in(spark, request):
    """Gives a function that sends the signal once the driver is in a method. Afterwards, nothing may be left over."""
    context, java = spark.sparkContext, spark._jvm
    cached = set(context._jsc.getPersistentRDDs())
    original = signal.getsignal(signal.SIGINT)
    handler = original if "PySpark" in request.param else signal.default_int_handler
    signal.signal(signal.SIGINT, handler)
    over = threading.Event()

    def driver_is_in(method):
        return method in java.scala.runtime.ScalaRunTime.stringOf(java.org.apache.spark.util.Utils.getThreadDump())

    def send(method):
        while not over.wait(0.05):
            if driver_is_in(method):
                os.kill(os.getpid(), signal.SIGINT)
                return

    yield lambda method: threading.Thread(target=send, args=[method], daemon=True).start()

    over.set()
    assert signal.signal(signal.SIGINT, original) is handler
    assert not driver_is_in("io.mxbridge.coding")
    assert set(context._jsc.getPersistentRDDs()) <= cached
    for _ in range(300):
        if context.statusTracker().getActiveJobsIds():
            time.sleep(0.1)
    assert not context.statusTracker().getActiveJobsIds()
    assert spark.range(3).count() == 3


def test_ctrl_c_ends_a_step_and_keeps_the_steps_before_it(rows, ctrl_c_in, tmp_path, caplog):
    def after(step):
        if step.step == 1:
            ctrl_c_in("OpenRound.await")

    def fit(**options):
        model = mx.FMRegressor(batch_size=25)
        return mxbridge.spark.fit(model, rows, "y", code=CODE, checkpoint=tmp_path / "checkpoint", **options)

    with pytest.raises(KeyboardInterrupt):
        fit(policy=STUCK_IN_THE_THIRD, on_step=after)

    assert not caplog.records
    assert [step.step for step in fit().history_] == [2, 3]


def test_ctrl_c_ends_an_encoded_fit(rows, ctrl_c_in):
    ctrl_c_in("Run.descend")
    with pytest.raises(KeyboardInterrupt):
        mxbridge.spark.fit_encoded(EncodedRidge(workers=2, policy=STUCK_IN_THE_THIRD), rows, "y", features="x")


def test_ctrl_c_ends_the_loading_of_slow_data(spark, ctrl_c_in):
    late = "reflect('java.lang.Thread', 'sleep', if(id < 1000, 0L, 100L)) as x"  # a fit samples the first rows
    slow = spark.range(1600, numPartitions=1).selectExpr(late, "id as y")
    ctrl_c_in("EncodedFrame.numbered")
    with pytest.raises(KeyboardInterrupt):
        mxbridge.spark.fit(mx.FMRegressor(), slow, "y", code=CODE)
