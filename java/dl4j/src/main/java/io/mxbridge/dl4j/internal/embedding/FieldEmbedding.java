package io.mxbridge.dl4j.internal.embedding;

import java.util.Arrays;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;

/** A {@code HashEmbeddingLayer} at work. */
public final class FieldEmbedding extends HashEmbedding {
    private static final long serialVersionUID = 1L;

    public FieldEmbedding(NeuralNetConfiguration conf, DataType dataType) {
        super(conf, dataType);
    }

    @Override
    IdBatch ids(INDArray integers, INDArray mask) {
        long fields = HashLayers.fields(layerConf());
        if (integers.rank() > 2 || integers.rank() == 0 || integers.length() != integers.size(0) * fields) {
            throw refusal("takes ids of shape [batch, " + fields + "], got " + Arrays.toString(integers.shape())
                    + ": nIn sets the ids in an example");
        }
        if (mask != null) {
            throw refusal("takes no mask: mark missing ids by its paddingKeys, or use a HashEmbeddingSequenceLayer"
                    + " or a HashEmbeddingBagLayer");
        }
        return IdBatch.plain(IdBatch.longs(integers));
    }
}
