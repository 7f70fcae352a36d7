package io.mxbridge.dl4j.internal.data;

import io.mxbridge.dl4j.internal.embedding.BagEmbedding;
import io.mxbridge.dl4j.internal.embedding.FieldEmbedding;
import io.mxbridge.dl4j.internal.embedding.HashEmbedding;
import io.mxbridge.dl4j.internal.embedding.HashLayers;
import io.mxbridge.dl4j.internal.network.Endpoint;
import io.mxbridge.dl4j.internal.network.LayerWrappers;
import io.mxbridge.dl4j.internal.network.NetworkAdapter;
import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;
import org.deeplearning4j.nn.conf.RNNFormat;
import org.deeplearning4j.nn.conf.layers.BaseOutputLayer;
import org.deeplearning4j.nn.conf.layers.BaseRecurrentLayer;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingSequenceLayer;
import org.deeplearning4j.nn.conf.layers.FeedForwardLayer;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.LossLayer;
import org.deeplearning4j.nn.conf.layers.RnnLossLayer;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.nd4j.linalg.lossfunctions.ILossFunction;
import org.nd4j.linalg.lossfunctions.impl.LossBinaryXENT;
import org.nd4j.linalg.lossfunctions.impl.LossL1;
import org.nd4j.linalg.lossfunctions.impl.LossL2;
import org.nd4j.linalg.lossfunctions.impl.LossMCXENT;
import org.nd4j.linalg.lossfunctions.impl.LossSparseMCXENT;

/**
 * One input of a network, or the labels of one output, as whoever feeds it needs to know it.
 *
 * @param role an input takes {@code values}; {@code keys}, a {@code sequence} or a {@code bag} for a hash layer; or {@code
 *     indices} for DL4J's own embeddings. An output takes {@code labels}, or {@code classes} where its loss wants their numbers
 * @param bound what indices or class numbers must stay below, or 0 where the port takes none
 * @param overwritten whether DL4J may write to the array, so that it must be given a copy
 * @param target what an output's loss says that it predicts: {@code classes}, {@code binary}, {@code numbers}, or nothing
 * @param channelsLast whether an output's time steps come before its values
 */
public record NetworkPort(
        String name, String role, long bound, boolean overwritten, String target, boolean channelsLast)
        implements Serializable {
    /** Any other layer may write to its input, as PReLU does, or pass it on to one that does. */
    private static final List<Class<? extends Layer>> ONLY_READING = List.of(
            BaseOutputLayer.class,
            BaseRecurrentLayer.class,
            BatchNormalization.class,
            ConvolutionLayer.class,
            DenseLayer.class,
            EmbeddingLayer.class,
            EmbeddingSequenceLayer.class);

    /** The inputs, and then the outputs. */
    public static List<NetworkPort> of(NetworkAdapter network) {
        return Stream.concat(
                        network.inputs().stream().map(input -> input(input, HashEmbedding.in(network))),
                        network.outputs().stream().map(NetworkPort::labels))
                .toList();
    }

    private static NetworkPort input(Endpoint input, List<HashEmbedding> hashLayers) {
        List<Layer> readers = input.layers();
        boolean overwritten = input.passedOn() || !readers.stream().allMatch(NetworkPort::onlyReads);
        List<HashEmbedding> hashing =
                hashLayers.stream().filter(layer -> layer.reads(input)).toList();
        if (!hashing.isEmpty()) {
            String role = hashing.stream().anyMatch(FieldEmbedding.class::isInstance)
                    ? "keys"
                    : hashing.stream().allMatch(BagEmbedding.class::isInstance) ? "bag" : "sequence";
            return new NetworkPort(input.name(), role, 0, overwritten, "", false);
        }
        long vocabulary = readers.stream()
                .filter(NetworkPort::isStockEmbedding)
                .mapToLong(layer -> ((FeedForwardLayer) layer).getNIn())
                .min()
                .orElse(0);
        boolean indices =
                vocabulary > 0 && !input.passedOn() && readers.stream().allMatch(NetworkPort::isStockEmbedding);
        return new NetworkPort(input.name(), indices ? "indices" : "values", vocabulary, overwritten, "", false);
    }

    private static NetworkPort labels(Endpoint output) {
        Layer layer = output.layers().size() == 1 ? output.layers().get(0) : null;
        ILossFunction loss = LayerWrappers.lossOf(layer);
        long width = layer instanceof BaseOutputLayer dense ? dense.getNOut() : 0;
        boolean sparse = loss instanceof LossSparseMCXENT;
        RNNFormat format = layer instanceof RnnOutputLayer steps
                ? steps.getRnnDataFormat()
                : layer instanceof RnnLossLayer steps ? steps.getRnnDataFormat() : null;
        boolean measurable = width > 0 || !sparse && (layer instanceof LossLayer || layer instanceof RnnLossLayer);
        return new NetworkPort(
                output.name(),
                sparse && width > 0 ? "classes" : "labels",
                width,
                false,
                measurable ? target(loss) : "",
                format == RNNFormat.NWC);
    }

    private static String target(ILossFunction loss) {
        if (loss instanceof LossMCXENT) {
            return "classes";
        }
        if (loss instanceof LossBinaryXENT) {
            return "binary";
        }
        return loss instanceof LossL2 || loss instanceof LossL1 ? "numbers" : "";
    }

    private static boolean onlyReads(Layer layer) {
        return HashLayers.isOne(layer) || ONLY_READING.stream().anyMatch(kind -> kind.isInstance(layer));
    }

    private static boolean isStockEmbedding(Layer layer) {
        return layer instanceof EmbeddingLayer || layer instanceof EmbeddingSequenceLayer;
    }
}
