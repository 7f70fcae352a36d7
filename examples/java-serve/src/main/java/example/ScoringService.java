package example;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.mxbridge.serve.Export;
import io.mxbridge.serve.ServedModel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executors;

/**
 * Answers {@code GET /predict?user=007&price=3.5} with a model's prediction, to this machine alone. Export another model
 * to the same path, and the answers change with no request lost.
 */
public final class ScoringService {
    private ScoringService() {}

    public static void main(String[] arguments) throws IOException {
        if (arguments.length != 2) {
            System.err.println("usage: ScoringService EXPORT PORT");
            System.exit(2);
        }
        Export export = Export.open(Path.of(arguments[0]));
        export.watch();
        ServedModel model = export.model();

        // Without this, a client that keeps its connection waits 40 ms for each answer.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        InetAddress loopback = InetAddress.getByName("127.0.0.1");
        HttpServer server = HttpServer.create(new InetSocketAddress(loopback, Integer.parseInt(arguments[1])), 0);
        server.setExecutor(Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors()));
        server.createContext("/predict", exchange -> answer(exchange, model));
        server.start();
        System.out.println("Scoring " + model.fields() + " at http://127.0.0.1:"
                + server.getAddress().getPort() + "/predict");
    }

    private static void answer(HttpExchange exchange, ServedModel model) throws IOException {
        try (exchange) {
            try {
                send(
                        exchange,
                        200,
                        Double.toString(
                                model.predict(row(exchange.getRequestURI().getRawQuery()))));
            } catch (IllegalArgumentException badRow) {
                send(exchange, 400, badRow.getMessage());
            } catch (IllegalStateException noModel) {
                send(exchange, 503, noModel.getMessage());
            }
        }
    }

    /** Every value is text, which the model reads as it would in a CSV file. */
    private static Map<String, String> row(String query) {
        Map<String, String> row = new HashMap<>();
        for (String pair : query == null ? new String[0] : query.split("&")) {
            String[] parts = pair.split("=", 2);
            row.put(URLDecoder.decode(parts[0], UTF_8), parts.length == 2 ? URLDecoder.decode(parts[1], UTF_8) : null);
        }
        return row;
    }

    private static void send(HttpExchange exchange, int status, String line) throws IOException {
        byte[] body = (line + "\n").getBytes(UTF_8);
        exchange.getResponseHeaders().set("Content-Type", "text/plain; charset=utf-8");
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
    }
}
