import re

import pytest

import mxbridge as mx
import mxbridge.spark
from mxbridge.coding._policy import java_policy
from mxbridge.spark._driver import check_build, driver_classes
from spark_cluster import SPARK_HOME


def artifacts(jars):
    return {re.split(r"-\d", jar.name)[0] for jar in jars}


def test_no_jar_shadows_one_of_sparks():
    ours = artifacts(mxbridge.spark.jars())
    # ND4J's "guava" holds classes under org.nd4j.shade, and Jackson 3 has its own under tools.jackson.
    assert ours & artifacts((SPARK_HOME / "jars").glob("*.jar")) == {"guava", "jackson-core"}
    assert {"mxbridge-base", "mxbridge-spark", "nd4j-native"} <= ours
    assert "slf4j-nop" not in ours


def test_the_driver_may_use_the_fast_vector_loads_of_jdk_17(spark):
    load = spark._jvm.org.apache.spark.util.Utils.getContextOrSparkClassLoader().loadClass
    ours = load("io.mxbridge.optim.MxOptimizer").getModule()
    assert load("java.lang.Object").getModule().isExported("jdk.internal.vm.vector", ours)


def test_an_older_spark_is_refused_with_the_fix():
    with pytest.raises(mx.JvmError, match=r"got Spark 3\.3\.4: .*pyspark>=3\.5"):
        check_build("3.3.4")


def test_a_mistake_on_the_driver_is_a_value_error(spark):
    with pytest.raises(ValueError, match=r"^delays must be 0 or more"), driver_classes(spark) as find_class:
        java_policy(mx.coding.RoundPolicy(delays=[0, -1]), 2, find_class)


def test_missing_jars_are_explained(spark):
    with pytest.raises(mx.JvmError, match=r"mxbridge\.spark\.settings"), driver_classes(spark) as find_class:
        find_class("io.mxbridge.spark.Absent")
