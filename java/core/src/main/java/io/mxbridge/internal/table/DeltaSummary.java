package io.mxbridge.internal.table;

/**
 * What a delta follows, and how much it holds of one table.
 *
 * @param rows the number that are new or changed, as for {@code pending}
 * @param listed the number of keys that it names as removed or, if {@code listsKept}, as unchanged. All others then go
 */
public record DeltaSummary(String parent, long parentStep, long rows, long pending, long listed, boolean listsKept) {
    /**
     * Requires that this delta, whose own id is given, comes next for a table.
     *
     * @throws IllegalArgumentException with the cause
     */
    public void requireFollows(String ownId, String label, String tableId, long tableStep) {
        if (ownId.equals(tableId)) {
            throw new IllegalArgumentException(label + " has its changes already: apply each delta once");
        }
        if (!parent.equals(tableId)) {
            throw new IllegalArgumentException("it follows " + parent + ", saved at step " + parentStep + ", but "
                    + label + " is " + tableId + ", at step " + tableStep
                    + ": apply the deltas of one base, in order, and with none missing");
        }
    }
}
