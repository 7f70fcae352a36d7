package io.mxbridge.model.internal.schema;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CurveTest {
    @Test
    void aNumberFindsItsKnotAndItsSpikeAmongAnyNumberOfThem() {
        for (int count = 0; count <= 20; count++) {
            double[] knots = IntStream.range(-3, count - 3).asDoubleStream().toArray();
            Curve curve = new Curve(knots, DoubleStream.of(knots).map(knot -> 1).toArray(), knots);
            double[] edges = {-0.0, -Double.MIN_VALUE, Double.MIN_VALUE, -1e30, 1e30};
            DoubleStream.concat(DoubleStream.of(edges), IntStream.range(-8, 40).mapToDouble(half -> half / 2.0))
                    .forEach(number -> {
                        assertThat(curve.knotBefore(number))
                                .isEqualTo(DoubleStream.of(knots)
                                                .filter(knot -> knot <= number)
                                                .count()
                                        - 1);
                        assertThat(curve.spikeKey(5, number) != Schema.MISSING)
                                .isEqualTo(DoubleStream.of(knots).anyMatch(spike -> spike == (float) number));
                    });
            assertThat(curve.spikeKey(5, Double.NaN)).isEqualTo(Schema.MISSING);
        }
    }
}
