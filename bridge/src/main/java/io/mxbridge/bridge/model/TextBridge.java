package io.mxbridge.bridge.model;

import io.mxbridge.model.internal.csv.HeaderFinder;
import io.mxbridge.model.internal.csv.PlainLines;
import io.mxbridge.model.internal.csv.Splitter;
import java.util.List;

/** Splits the lines of a text file, which Python holds as UTF-8. */
public final class TextBridge {
    private TextBridge() {}

    /** See {@link PlainLines#split}. */
    public static int splitPlain(long text, int size, int separator, int width, long bounds) {
        return PlainLines.split(text, size, (byte) separator, width, bounds);
    }

    /** Returns the outcome of {@link Splitter#split} as a JSON array, with no wait for a JSON library to load. */
    public static String split(
            long text, int size, byte[] separator, String quotes, int limit, long values, long bounds, long rows) {
        Splitter.Outcome done =
                new Splitter(text, size, separator, Splitter.Quotes.valueOf(quotes)).split(limit, values, bounds, rows);
        return List.of(
                        done.rows(),
                        done.bytes(),
                        done.lines(),
                        '"' + done.stop().name() + '"',
                        done.enclosed(),
                        done.joined(),
                        done.loose())
                .toString();
    }

    public static HeaderFinder headerFinder(String[] names) {
        return new HeaderFinder(names);
    }
}
