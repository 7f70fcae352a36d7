package io.mxbridge.spark.ml;

import io.mxbridge.spark.LocalCluster;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/** Rows with every kind of field, and what the tests do with them. */
final class Fits {
    static final int ROWS = 600;

    private Fits() {}

    static Dataset<Row> rows() {
        return LocalCluster.session()
                .range(0, ROWS, 1, 3)
                .selectExpr(
                        "pmod(hash(id, 1), 40) as user",
                        "if(id % 11 = 0, null, concat('item ', pmod(hash(id, 2), 150))) as item",
                        "pmod(hash(id, 3), 1000) / 7.0d as price",
                        "slice(array(id % 5, 5 + id % 3, 8 + id % 2), 1, int(id % 4)) as tags",
                        "0.5d * (id % 4) as weight")
                .withColumn("label", functions.expr("user % 3 + price / 100 + size(tags) / 2"));
    }

    static Dataset<Row> clicks() {
        return rows().withColumn("label", functions.expr("double(label > 2.5)"));
    }

    /** Six steps. */
    static FMRegressor regressor() {
        return new FMRegressor()
                .setWeightCol("weight")
                .setFactors(3)
                .setMinCount(2)
                .setBatchSize(ROWS / 3)
                .setEpochs(2)
                .setNumShards(2);
    }

    static double[] predictions(FMModel<?> model, Dataset<Row> data) {
        List<Row> rows = model.transform(data).select("prediction").collectAsList();
        return rows.stream().mapToDouble(row -> row.getDouble(0)).toArray();
    }

    /** What the model predicts for {@link #rows}. It is then destroyed. */
    static double[] outcome(FMRegressor estimator, Dataset<Row> data) {
        FMRegressionModel model = estimator.fit(data);
        try {
            return predictions(model, rows());
        } finally {
            model.destroy();
        }
    }
}
