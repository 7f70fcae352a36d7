import io.mxbridge.model.FactorizationMachine;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * Scores a tab-separated file with a model from {@code mxbridge train}, with no Python.
 *
 * <pre>java -cp 'python/mxbridge/_jars/*' examples/ScoreRows.java MODEL ROWS.tsv</pre>
 */
public final class ScoreRows {
    private ScoreRows() {}

    public static void main(String[] args) throws IOException {
        try (FactorizationMachine model = FactorizationMachine.load(Path.of(args[0]));
                BufferedReader lines = Files.newBufferedReader(Path.of(args[1]))) {
            String[] names = lines.readLine().split("\t");
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                String[] values = line.split("\t", -1);
                Map<String, String> row = new HashMap<>();
                for (int column = 0; column < names.length; column++) {
                    row.put(names[column], values[column]);
                }
                System.out.println(model.predict(row));
            }
        }
    }
}
