package io.mxbridge.dl4j;

import static io.mxbridge.dl4j.Nets.dense;
import static io.mxbridge.dl4j.Nets.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.dl4j.Nets.Kind;
import io.mxbridge.testing.ReferenceCase;
import java.util.Arrays;
import java.util.Iterator;
import java.util.stream.DoubleStream;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.api.NeuralNetwork;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.LossLayer;
import org.deeplearning4j.optimize.api.BaseTrainingListener;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/** What TensorFlow, Keras and PyTorch computed, through {@code fit()}: a listener swaps in each step's gradient. */
class LayerVectorsTest {
    private static final String DENSE = "io.mxbridge.testing.ReferenceCase#dense";

    @ParameterizedTest
    @MethodSource(DENSE)
    void oneLayerFollowsTheReference(ReferenceCase reference) {
        int size = flat(reference.initial()).length;
        follow(reference, size, dense(size, 1).hasBias(false).build());
    }

    /** Slots lie one after the other for a whole block, so finding the reference's shows that there is only one. */
    @ParameterizedTest
    @MethodSource(DENSE)
    void layersAndBiasesThatShareABlockFollowTheReference(ReferenceCase reference) {
        int first = flat(reference.initial()).length - 8;
        follow(
                reference,
                first,
                dense(first, 1).build(),
                dense(1, 2).build(),
                dense(2, 1).build());
    }

    private static void follow(ReferenceCase reference, int features, Layer... layers) {
        for (Kind kind : Kind.values()) {
            for (DataType type : new DataType[] {DataType.FLOAT, DataType.DOUBLE}) {
                Layer[] all = new Layer[layers.length + 1];
                Arrays.setAll(all, i -> i < layers.length ? layers[i].clone() : loss());
                Model net = kind.of(Nets.settings(reference.optimizer()).dataType(type), all);
                follow(reference, net, new DataSet(Nd4j.ones(type, 1, features), Nd4j.ones(type, 1, 1)));
            }
        }
    }

    private static void follow(ReferenceCase reference, Model net, DataSet oneExample) {
        double tolerance = net.params().dataType() == DataType.FLOAT ? 1e-5 : 1e-12;
        net.params()
                .assign(Nd4j.createFromArray(flat(reference.initial()))
                        .reshape(net.params().shape()));
        Iterator<ReferenceCase.Step> gradients = reference.steps().iterator();
        net.setListeners(new BaseTrainingListener() {
            @Override
            public void onGradientCalculation(Model model) {
                var view = model.getGradientsViewArray();
                view.assign(Nd4j.createFromArray(flat(gradients.next().grads())).reshape(view.shape()));
            }
        });
        for (ReferenceCase.Step step : reference.steps()) {
            Nets.fit(net, oneExample);
            assertClose(values(net.params()), flat(step.weights()), tolerance);
        }
        double[] slots = reference.optimizer().slotNames().stream()
                .flatMapToDouble(name -> DoubleStream.of(flat(reference.slots().get(name))))
                .toArray();
        if (slots.length > 0) {
            assertClose(values(((NeuralNetwork) net).updaterState()), slots, tolerance);
        }
    }

    static void assertClose(double[] actual, double[] expected, double tolerance) {
        assertThat(actual).hasSameSizeAs(expected);
        for (int i = 0; i < actual.length; i++) {
            double allowed = expected[i] == 0 ? 0 : tolerance * (1 + Math.abs(expected[i]));
            assertThat(actual[i] + 0.0).isCloseTo(expected[i] + 0.0, within(allowed));
        }
    }

    private static Layer loss() {
        return new LossLayer.Builder(LossFunction.MSE).build();
    }

    private static double[] flat(double[][] rows) {
        return Arrays.stream(rows).flatMapToDouble(DoubleStream::of).toArray();
    }
}
