package io.mxbridge.dl4j.internal.data;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.mxbridge.internal.memory.Block;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.model.internal.csv.Splitter;
import io.mxbridge.table.InvalidFileException;
import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.ObjLongConsumer;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/** Reads a delimited file a block at a time, as rows of text. Its first line settles the separator. */
final class CsvFile {
    private static final int BLOCK_CHARS = 1 << 20;
    private static final int LONGEST_ROW_BYTES = 16 << 20;

    private final Path file;
    private final ObjLongConsumer<List<String>> rows;
    private char separator;
    private long linesRead;

    /** @param rows gets the stripped values of each row that has any, with the number of its first line */
    CsvFile(Path file, ObjLongConsumer<List<String>> rows) {
        this.file = file;
        this.rows = rows;
    }

    void read() throws IOException {
        try (InputStream bytes = Files.newInputStream(file);
                BufferedReader in = text(bytes)) {
            StringBuilder block = new StringBuilder();
            int left = 0;
            for (String line = in.readLine(); line != null; line = in.readLine()) {
                if (separator == 0) {
                    line = line.replace("\uFEFF", "");
                    separator = line.isBlank() ? 0 : commonest(line);
                }
                if (block.append(line).append('\n').length() >= left + BLOCK_CHARS) {
                    block = new StringBuilder(split(block, false));
                    left = block.length();
                }
            }
            if (separator == 0) {
                throw new InvalidFileException(file, "is empty: it needs a line of column names");
            }
            split(block, true);
        } catch (CharacterCodingException e) {
            throw new InvalidFileException(file, "is not text in UTF-8 or UTF-16: save it as CSV in UTF-8");
        } catch (ZipException | EOFException e) {
            throw new InvalidFileException(file, "is a gzip file that is damaged or cut short");
        }
    }

    private static BufferedReader text(InputStream source) throws IOException {
        InputStream in = new BufferedInputStream(source);
        if (firstTwoBytes(in) == 0x1F8B) {
            in = new BufferedInputStream(new GZIPInputStream(in));
        }
        int mark = firstTwoBytes(in);
        Charset encoding = mark == 0xFEFF || mark == 0xFFFE ? UTF_16 : UTF_8;
        return new BufferedReader(new InputStreamReader(in, encoding.newDecoder()));
    }

    private static int firstTwoBytes(InputStream in) throws IOException {
        in.mark(2);
        int both = in.read() << 8 | in.read();
        in.reset();
        return both;
    }

    private static char commonest(String header) {
        String bare = header.replaceAll("\"[^\"]*\"", "");
        return Stream.of(',', '\t', ';')
                .max(Comparator.comparingLong(
                        each -> bare.chars().filter(c -> c == each).count()))
                .orElseThrow();
    }

    /** Passes on the whole rows of some lines, and returns the rest. */
    private String split(CharSequence lines, boolean last) throws InvalidFileException {
        byte[] text = lines.toString().getBytes(UTF_8);
        int most = (int) lines.chars().filter(c -> c == '\n').count();
        try (Block values = new Block(text.length + 1);
                Block bounds = new Block((text.length + 1L) * Integer.BYTES);
                Block found = new Block((most + 1L) * 3 * Integer.BYTES)) {
            Memory.copy(text, values.address());
            Splitter.Outcome outcome = new Splitter(
                            values.address(), text.length, new byte[] {(byte) separator}, Splitter.Quotes.DOUBLED)
                    .split(most, values.address(), bounds.address(), found.address());
            byte[] unquoted = new byte[text.length];
            Memory.copy(values.address(), unquoted);
            for (int row = 0, field = 0; row < outcome.rows(); row++) {
                List<String> cells = new ArrayList<>();
                for (; field < integer(found, 3 * row); field++) {
                    int from = integer(bounds, field) + 1;
                    cells.add(new String(unquoted, from, integer(bounds, field + 1) - from, UTF_8).strip());
                }
                if (integer(found, 3 * row + 2) > 0) {
                    rows.accept(cells, linesRead + integer(found, 3 * row + 1) + 1);
                }
            }
            linesRead += outcome.lines();
            int rest = text.length - outcome.bytes();
            if (outcome.stop() == Splitter.Stop.STRAY_QUOTE || rest > (last ? 0 : LONGEST_ROW_BYTES)) {
                throw new InvalidFileException(
                        file, "has a quote on line " + (linesRead + 1) + " that opens a value and does not close it");
            }
            return new String(text, outcome.bytes(), rest, UTF_8);
        }
    }

    private static int integer(Block block, long index) {
        return Memory.getInt(block.address() + index * Integer.BYTES);
    }
}
