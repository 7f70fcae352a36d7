package io.mxbridge.model.internal.cell;

import static io.mxbridge.model.internal.cell.Spelling.quoted;

/** Checks the weights of rows. */
public final class WeightReader {
    private WeightReader() {}

    /** Returns one value as a weight. */
    public static double read(String name, Object value) {
        double weight = NumberReader.read(name, value);
        check(name, weight, 0);
        return weight;
    }

    /** Refuses the weight that a column has in a row, unless it is 0 or more. */
    public static void check(String name, double weight, int row) {
        if (!(weight >= 0)) {
            String given = Double.isNaN(weight) ? "is missing or NaN" : "is " + NumberText.ofFloat(weight);
            throw new CellException(row, "the weight " + quoted(name) + " " + given + ": it must be 0 or more");
        }
    }
}
