package io.mxbridge.spark.ml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.model.internal.ModelEngine;
import io.mxbridge.model.internal.batch.Batch;
import io.mxbridge.model.internal.schema.Schema;
import io.mxbridge.spark.LocalCluster;
import io.mxbridge.spark.internal.cluster.Bytes;
import io.mxbridge.spark.ml.internal.data.BatchShuffle;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(300)
class LocalAgreementTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 5})
    void anyNumberOfShardsGivesTheLocalModelsPredictions(int shards) {
        assertAgreement(Fits.regressor().setNumShards(shards), Fits.rows());
    }

    @Test
    void manyShardsAreSummedInATreeEvenWhereAStepNeedsThreeSums() {
        String[] columns = Stream.concat(
                        IntStream.range(0, 40).mapToObj(at -> "pmod(hash(id, " + at % 25 + "), 4) as c" + at),
                        Stream.of("pmod(hash(id, 0), 4) + id % 3 as label"))
                .toArray(String[]::new);
        Dataset<Row> wide = LocalCluster.session().range(0, 200, 1, 1).selectExpr(columns);
        assertAgreement(new FMRegressor().setFactors(2).setBatchSize(100).setNumShards(17), wide);
    }

    @Test
    void goingOnFromAModelIsTheSameAsNotStopping() {
        FMRegressor estimator = Fits.regressor().setMinCount(1);
        FMRegressionModel first = estimator.setEpochs(1).fit(Fits.rows());
        double[] before = Fits.predictions(first, Fits.rows());
        FMRegressor next = new FMRegressor()
                .setInitialModel(first)
                .setWeightCol("weight")
                .setBatchSize(estimator.getBatchSize())
                .setNumShards(3);

        assertThat(Fits.outcome(next, Fits.rows()))
                .containsExactly(Fits.outcome(estimator.setEpochs(2), Fits.rows()), within(1e-5));
        assertThat(Fits.predictions(first.setMaxBroadcastBytes(0), Fits.rows())).containsExactly(before, within(1e-5));
        first.destroy();
    }

    /** Trains one process's model on the batches that the estimator deals, and scores by both roads. */
    private static void assertAgreement(FMRegressor estimator, Dataset<Row> data) {
        FMRegressionModel model = estimator.fit(data);
        Schema schema = model.shards().header().schema();
        JavaRDD<long[]> rows = new FeatureChoice(estimator).encode(data, schema);
        List<Batch> batches = BatchShuffle.of(rows, data.count(), schema, estimator.getBatchSize(), 0)
                .deal(rows)
                .map(drawn -> Bytes.of(drawn.rows().toArray(long[][]::new)))
                .collect()
                .stream()
                .map(bytes -> Batch.of(schema, List.of(Bytes.read(bytes, long[][].class))))
                .toList();
        try (ModelEngine local = new ModelEngine(schema, new SettingsChoice(estimator).fresh())) {
            for (int epoch = 0; epoch < estimator.getEpochs(); epoch++) {
                for (Batch batch : batches) {
                    local.learn(batch, new double[batch.size()], epoch == 0);
                }
            }
            FMRegressor unweighted = new FMRegressor();
            double[] expected = local.predict(new ArrayList<>(
                    new FeatureChoice(unweighted).encode(data, schema).collect()));
            assertThat(Arrays.stream(expected).max().orElseThrow()
                            - Arrays.stream(expected).min().orElseThrow())
                    .isGreaterThan(0.1);
            assertThat(model.numKeys()).isEqualTo(local.keys());
            assertThat(Fits.predictions(model, data)).containsExactly(expected, within(1e-5));
            assertThat(Fits.predictions(model.setMaxBroadcastBytes(0).setNumShards(3), data))
                    .containsExactly(expected, within(1e-5));
        }
        model.destroy();
    }
}
