package io.mxbridge.internal.table.search;

import io.mxbridge.internal.Parallel;
import io.mxbridge.internal.Ranges;
import io.mxbridge.table.Metric;
import java.util.ArrayList;
import java.util.List;

/**
 * Finds the exact best rows of a table or an export. Searches may run side by side.
 *
 * <p>Rows are read in the order in which they lie, for a few hundred queries at a time, and no matrix of scores is ever
 * held.
 */
public final class Nearest {
    private static final int MOST_QUERIES = 256;
    /** Queries are taken so few at a time that their values stay in the cache, and their lists within 40 MB. */
    private static final int MOST_VALUES = 1 << 18;

    private static final int MOST_PLACES = 1 << 20;
    /** The multiplications for one thread to take at a time. */
    private static final int GRAIN = 1 << 21;

    private final Candidates rows;

    public Nearest(Candidates rows) {
        this.rows = rows;
    }

    /** How many results each query has. */
    public int places(long k) {
        return (int) Math.min(Ranges.closed("k", k, 1, Long.MAX_VALUE), rows.size());
    }

    /** Writes {@link #places} keys and float32 scores for each query. */
    public void run(Queries queries, long k, long outKeys, long outScores) {
        int places = places(k);
        int dim = rows.dim();
        for (long query = 0; query < queries.count(); query++) {
            queries.vector(query, dim); // bad input is refused at once, and by an empty table too
            queries.exclusions(query);
        }
        if (places == 0) {
            return;
        }
        int atOnce = Math.max(1, Math.min(MOST_QUERIES, Math.min(MOST_VALUES / dim, MOST_PLACES / places)));
        for (long first = 0; first < queries.count(); first += atOnce) {
            List<Ranking> rankings = new ArrayList<>();
            try {
                for (long query = first; query < Math.min(queries.count(), first + atOnce); query++) {
                    rankings.add(new Ranking(
                            queries.vector(query, dim), queries.metric(), queries.exclusions(query), places));
                }
                rank(rankings, queries.metric());
                long start = first;
                Parallel.forEach(rankings.size(), Math.max(1, MOST_QUERIES / places), (from, to) -> {
                    for (long query = from; query < to; query++) {
                        long at = (start + query) * places;
                        rankings.get((int) query).write(outKeys + at * Long.BYTES, outScores + at * Float.BYTES);
                    }
                });
            } finally {
                rankings.forEach(Ranking::close);
            }
        }
    }

    private void rank(List<Ranking> rankings, Metric metric) {
        rankings.stream().filter(Ranking::isZero).forEach(this::rankByKey);
        List<Ranking> screened =
                rankings.stream().filter(each -> !each.isZero()).toList();
        if (!screened.isEmpty()) {
            int dim = rows.dim();
            try (Sieve sieve = new Sieve(rows, metric == Metric.COSINE, screened)) {
                Parallel.forEach(rows.end(), Math.max(96, GRAIN / dim / (screened.size() + 8)), sieve::sift);
            }
        }
    }

    private void rankByKey(Ranking ranking) {
        for (long row = 0; row < rows.end(); row++) {
            if (rows.isInUse(row)) {
                ranking.offerTie(rows.key(row));
            }
        }
    }
}
