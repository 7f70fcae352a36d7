package io.mxbridge.model.internal;

import io.mxbridge.model.internal.schema.Curve;
import io.mxbridge.model.internal.schema.Field;
import io.mxbridge.model.internal.schema.Schema;
import java.util.Arrays;

/** Starts a new knot's weights where its curve already passes, so that nothing learned is lost. */
final class NewKnots {
    private NewKnots() {}

    /** Writes the rows, of {@code width} floats, of the knots that only {@code next} has. */
    static void seed(Schema former, Schema next, ModelTables tables, int width) {
        for (int field = 0; field < next.fields().size(); field++) {
            if (former.fields().get(field) instanceof Field.Quantity before
                    && next.fields().get(field) instanceof Field.Quantity after
                    && before.curve().knots().length > 0) {
                seed(before.curve(), after.curve(), next.fieldKey(field), tables, width);
            }
        }
    }

    private static void seed(Curve former, Curve next, long field, ModelTables tables, int width) {
        for (int knot = 0; knot < next.knots().length; knot++) {
            double number = next.knots()[knot];
            if (Arrays.binarySearch(former.knots(), number) >= 0) {
                continue;
            }
            int before = former.knotBefore(number);
            double fraction = former.fraction(before, number);
            float[] row = effect(tables, former, field, Math.max(before, 0), width);
            float[] above = fraction > 0 ? effect(tables, former, field, before + 1, width) : row;
            for (int at = 0; at < width; at++) {
                row[at] += (float) (fraction * (above[at] - row[at]));
            }
            try (ModelTables.Step step = tables.begin(new long[] {next.knotKey(field, knot)}, 1)) {
                step.write(row);
            }
        }
    }

    /** A knot's row times its gain. */
    private static float[] effect(ModelTables tables, Curve curve, long field, int knot, int width) {
        float[] row = new float[width];
        try (ModelTables.Step step = tables.begin(new long[] {curve.knotKey(field, knot)}, 1)) {
            step.read(false, row);
        }
        for (int at = 0; at < width; at++) {
            row[at] *= (float) curve.gains()[knot];
        }
        return row;
    }
}
