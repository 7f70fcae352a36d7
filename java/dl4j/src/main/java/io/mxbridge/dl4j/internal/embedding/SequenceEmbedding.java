package io.mxbridge.dl4j.internal.embedding;

import io.mxbridge.table.Combiner;
import java.util.Arrays;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.RNNFormat;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;

/** A {@code HashEmbeddingSequenceLayer} at work. Under a mask, each id is a bag of its own, which may be empty. */
public final class SequenceEmbedding extends HashEmbedding {
    private static final long serialVersionUID = 1L;

    private final RNNFormat format;

    public SequenceEmbedding(NeuralNetConfiguration conf, DataType dataType, RNNFormat format) {
        super(conf, dataType);
        this.format = format;
    }

    @Override
    public Type type() {
        return Type.RECURRENT;
    }

    @Override
    IdBatch ids(INDArray integers, INDArray mask) {
        int fields = (int) HashLayers.fields(layerConf());
        if (integers.rank() == 3 ? integers.size(1) != fields : integers.rank() != 2 || fields != 1) {
            throw refusal("takes ids of shape " + (fields == 1 ? "[batch, length] or " : "") + "[batch, " + fields
                    + ", length], got " + Arrays.toString(integers.shape())
                    + ": nIn sets the ids in a time step, and there is no vocabulary");
        }
        requireMask(mask, integers.size(0), integers.size(-1));
        long[] ids = IdBatch.longs(integers.rank() == 3 ? integers.permute(0, 2, 1) : integers);
        if (mask == null) {
            return IdBatch.plain(ids);
        }
        float[] ofSteps = IdBatch.floats(mask);
        float[] present = new float[ids.length];
        for (int at = 0; at < ids.length; at++) {
            present[at] = ofSteps[at / fields] == 0 ? 0 : 1;
        }
        return IdBatch.bags(ids, 1, present, Combiner.SUM);
    }

    @Override
    INDArray output(INDArray rows) {
        if (maskArray != null) { // an activation need not keep a zero, and a mask may hold fractions
            rows.muliColumnVector(maskColumn());
        }
        INDArray steps = rows.reshape('c', input.size(0), input.size(-1), width());
        return format == RNNFormat.NCW ? steps.permute(0, 2, 1) : steps;
    }

    @Override
    INDArray gradientOfRows(INDArray epsilon) {
        INDArray steps = format == RNNFormat.NCW ? epsilon.permute(0, 2, 1) : epsilon;
        return maskArray == null
                ? steps
                : steps.dup('c').reshape('c', maskArray.length(), width()).muliColumnVector(maskColumn());
    }

    private INDArray maskColumn() {
        return maskArray.castTo(dataType).reshape('c', maskArray.length(), 1);
    }
}
