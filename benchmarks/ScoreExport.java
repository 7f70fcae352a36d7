import io.mxbridge.serve.Export;
import io.mxbridge.serve.ServedModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.LongStream;

/** Java's half of score_export.py. For an export and a file of rows, it prints nanoseconds and the first prediction. */
public final class ScoreExport {
    private static final int BATCH = 100;

    private ScoreExport() {}

    public static void main(String[] arguments) throws IOException {
        List<String> file = Files.readAllLines(Path.of(arguments[1]));
        String[] names = file.get(0).split("\t");
        List<String> lines = file.subList(1, file.size());
        long nanos = (long) (Double.parseDouble(arguments[2]) * 1e9);
        try (Export export = Export.open(Path.of(arguments[0]))) {
            ServedModel model = export.model();
            long[] single = time(lines.size(), nanos, at -> row(names, lines.get(at)), model::predict);
            long[] batches = time(
                    lines.size() / BATCH,
                    nanos / 2,
                    at -> lines.subList(at * BATCH, (at + 1) * BATCH).stream()
                            .map(line -> row(names, line))
                            .toList(),
                    rows -> model.predict(rows)[0]);
            System.out.println(single[single.length / 2] + " " + single[single.length * 99 / 100] + " "
                    + batches[batches.length / 2] / BATCH + " " + model.predict(row(names, lines.get(0))));
        }
    }

    /** Makes passes for so long to warm up, and as long again. Returns the sorted times of the calls in the second half. */
    private static <T> long[] time(int calls, long nanos, IntFunction<T> request, ToDoubleFunction<T> call) {
        LongStream.Builder times = LongStream.builder();
        for (long began = System.nanoTime(), spent = 0; spent < 2 * nanos; ) {
            boolean warm = spent >= nanos;
            for (int at = 0; at < calls; at++) {
                long taken = timeOne(request.apply(at), call);
                if (warm) {
                    times.add(taken);
                }
            }
            spent = warm ? System.nanoTime() - began : Math.min(System.nanoTime() - began, nanos);
        }
        return times.build().sorted().toArray();
    }

    private static <T> long timeOne(T request, ToDoubleFunction<T> call) {
        long start = System.nanoTime();
        if (Double.isNaN(call.applyAsDouble(request))) {
            throw new AssertionError("no prediction");
        }
        return System.nanoTime() - start;
    }

    /** Columns whose names start with "n" hold numbers. */
    private static Map<String, Object> row(String[] names, String line) {
        String[] values = line.split("\t");
        Map<String, Object> row = new HashMap<>();
        for (int at = 0; at < names.length; at++) {
            row.put(names[at], names[at].startsWith("n") ? Double.valueOf(values[at]) : values[at]);
        }
        return row;
    }
}
