package io.mxbridge.internal.table.search;

/** The rows that a search chooses from, by number. They do not change while it runs. */
public interface Candidates {
    int dim();

    /** How many are in use. */
    long size();

    /** One more than the highest number. */
    long end();

    boolean isInUse(long number);

    long key(long number);

    /** Whether {@link #weights} needs room to decode a row. */
    boolean isEncoded();

    /**
     * The address of a row's float32 weights.
     *
     * @param room where they are written if the rows are encoded
     * @param spare as long as a row, for the decoder's own use
     */
    long weights(long number, long room, float[] spare);
}
