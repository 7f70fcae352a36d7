package io.mxbridge.model.internal.exchange;

/**
 * What some of a model's keys give each row of a batch.
 *
 * @param terms by row: their linear terms and the pairs among them
 * @param factorSums by row and factor: their {@code Σ v·x}
 */
public record Outputs(double[] terms, double[] factorSums) {
    /** Takes in those of other keys. The pairs between the two sets are the product of their sums, so nothing cancels. */
    public void add(Outputs other) {
        int factors = factorSums.length / Math.max(terms.length, 1);
        for (int row = 0; row < terms.length; row++) {
            double pairs = 0;
            for (int at = row * factors; at < (row + 1) * factors; at++) {
                pairs += factorSums[at] * other.factorSums[at];
                factorSums[at] += other.factorSums[at];
            }
            terms[row] += other.terms[row] + pairs;
        }
    }

    /** A row's raw score, once all keys are in. */
    public double output(int row) {
        return (float) terms[row];
    }
}
