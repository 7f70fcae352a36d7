package io.mxbridge.dl4j.internal.embedding;

import io.mxbridge.table.Combiner;
import java.util.Arrays;
import org.deeplearning4j.nn.api.MaskState;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.nd4j.common.primitives.Pair;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;

/** A {@code HashEmbeddingBagLayer} at work. */
public final class BagEmbedding extends HashEmbedding {
    private static final long serialVersionUID = 1L;

    private final Combiner combiner;

    public BagEmbedding(NeuralNetConfiguration conf, DataType dataType, Combiner combiner) {
        super(conf, dataType);
        this.combiner = combiner;
    }

    /** The mask ends here, as it does at a pooling layer. */
    @Override
    public Pair<INDArray, MaskState> feedForwardMaskArray(INDArray mask, MaskState state, int examples) {
        maskArray = mask;
        return null;
    }

    @Override
    IdBatch ids(INDArray integers, INDArray mask) {
        if (integers.rank() != 2 && (integers.rank() != 3 || integers.size(1) != 1)) {
            throw refusal("takes ids of shape [batch, length], got " + Arrays.toString(integers.shape()));
        }
        requireMask(mask, integers.size(0), integers.size(-1));
        return IdBatch.bags(IdBatch.longs(integers), (int) integers.size(-1), IdBatch.floats(mask), combiner);
    }

    @Override
    long width() {
        return layerConf().getNOut();
    }
}
