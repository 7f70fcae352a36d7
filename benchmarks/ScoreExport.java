import io.mxbridge.serve.Export;
import io.mxbridge.serve.ServedModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntToDoubleFunction;

/** Java's half of score_export.py. For an export and a file of rows, it prints nanoseconds and the first prediction. */
public final class ScoreExport {
    private static final int BATCH = 100;

    private ScoreExport() {}

    public static void main(String[] arguments) throws IOException {
        List<Map<String, Object>> rows = read(Path.of(arguments[1]));
        long nanos = (long) (Double.parseDouble(arguments[2]) * 1e9);
        try (Export export = Export.open(Path.of(arguments[0]))) {
            ServedModel model = export.model();
            long[] single = time(rows.size(), nanos, at -> model.predict(rows.get(at)));
            long[] batches = time(
                    rows.size() / BATCH, nanos, at -> model.predict(rows.subList(at * BATCH, (at + 1) * BATCH))[0]);
            System.out.println(single[single.length / 2] + " " + single[single.length * 99 / 100] + " "
                    + batches[batches.length / 2] / BATCH + " " + model.predict(rows.get(0)));
        }
    }

    /** Makes passes for so long, and returns the sorted times of the last. */
    private static long[] time(int calls, long nanos, IntToDoubleFunction call) {
        long[] times = new long[calls];
        long end = System.nanoTime() + nanos;
        do {
            for (int at = 0; at < calls; at++) {
                long start = System.nanoTime();
                if (Double.isNaN(call.applyAsDouble(at))) {
                    throw new AssertionError("no prediction");
                }
                times[at] = System.nanoTime() - start;
            }
        } while (System.nanoTime() < end);
        Arrays.sort(times);
        return times;
    }

    /** Columns whose names start with "n" hold numbers. */
    private static List<Map<String, Object>> read(Path file) throws IOException {
        List<String> lines = Files.readAllLines(file);
        String[] names = lines.get(0).split("\t");
        List<Map<String, Object>> rows = new ArrayList<>();
        for (String line : lines.subList(1, lines.size())) {
            String[] values = line.split("\t");
            Map<String, Object> row = new HashMap<>();
            for (int at = 0; at < names.length; at++) {
                row.put(names[at], names[at].startsWith("n") ? Double.valueOf(values[at]) : values[at]);
            }
            rows.add(row);
        }
        return rows;
    }
}
