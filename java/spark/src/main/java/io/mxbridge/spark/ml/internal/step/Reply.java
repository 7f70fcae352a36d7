package io.mxbridge.spark.ml.internal.step;

import io.mxbridge.model.internal.exchange.Residuals;
import io.mxbridge.spark.ml.internal.data.PackedOutputs;
import java.io.Serializable;

/** What the driver makes of the shards' answers. It is an entry of the log. */
sealed interface Reply extends Serializable permits Reply.Backward, Answer.Tally {
    /**
     * A batch's {@link Residuals}, in float32.
     *
     * @param keys how many all the shards hold
     */
    record Backward(long digest, long keys, float[] slopes, float[] weights, float[] pulls, float[] factorSums)
            implements Reply {
        Residuals residuals() {
            return new Residuals(slopes, weights, pulls, PackedOutputs.widen(factorSums));
        }
    }
}
