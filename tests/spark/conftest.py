import pytest
from pyspark.sql import SparkSession

import mxbridge.spark
from spark_cluster import spark_environment


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """One cluster for all tests: two executor processes of four slots each."""
    scratch = tmp_path_factory.mktemp("spark")
    settings = {
        **mxbridge.spark.settings(ship_jars=False),
        "spark.local.dir": str(scratch),
        "spark.log.level": "ERROR",
        "spark.sql.shuffle.partitions": "4",
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in spark_environment(scratch).items():
            patch.setenv(name, value)
        session = SparkSession.builder.master("local-cluster[2,4,1024]").config(map=settings).getOrCreate()
    yield session
    session.stop()
