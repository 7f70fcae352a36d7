package io.mxbridge.serve;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.mxbridge.internal.checkpoint.AtomicFile;
import io.mxbridge.internal.checkpoint.Cancellation;
import io.mxbridge.internal.export.ExportHeader;
import io.mxbridge.internal.export.ExportWriter;
import io.mxbridge.internal.export.ExportedFeature;
import io.mxbridge.internal.export.ExportedTable;
import io.mxbridge.internal.export.RowCodec;
import io.mxbridge.internal.memory.Block;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Region;
import io.mxbridge.serve.internal.Version;
import io.mxbridge.table.Combiner;
import io.mxbridge.table.Metric;
import io.mxbridge.table.Precision;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The Java side of the API. Python's tests hold the same engine to tables and to NumPy. */
class ExportTest {
    @TempDir
    Path folder;

    private Path file;

    /** A group of two features over one table, in which the keys 1 to 3 have the row {@code [key, 0, 255 + key]}. */
    @BeforeEach
    void writeExport() throws IOException {
        System.setProperty("mxbridge.cache", folder.toString());
        file = folder.resolve("items.export");
        ExportHeader header = new ExportHeader(
                Precision.FP16,
                Map.of("item", new ExportedTable("item/", RowCodec.of(Precision.FP16, 3), 3, new long[0], 7, "")),
                List.of(new ExportedFeature("item", "item", null), new ExportedFeature("seen", "item", Combiner.MEAN)),
                Map.of("by", "test"));
        try (Block keys = new Block(24);
                Block rows = new Block(36)) {
            Memory.copy(new long[] {1, 2, 3}, keys.address(), 3);
            Memory.copy(new float[] {1, 0, 256, 2, 0, 257, 3, 0, 258}, rows.address(), 9);
            ExportWriter.Rows source = writer -> writer.add(keys.address(), rows.address(), 3);
            AtomicFile.write(file, channel -> ExportWriter.write(channel, header, Map.of("item", source)));
        }
    }

    @Test
    void aTableGivesRowsBagsAndNeighbours() throws IOException {
        try (Export export = Export.open(file)) {
            ServedTable table = export.table();
            assertThat(export.metadata()).isEqualTo(Map.of("by", "test"));
            assertThat(List.<Object>of(table.dim(), table.size(), table.step(), table.precision()))
                    .containsExactly(3, 3L, 7L, Precision.FP16);
            assertThat(table.lookup(3, 9)).containsExactly(3, 0, 258, 0, 0, 0);
            Bags weighted = new Bags(new long[] {1, 2}, new int[] {0, 0, 2}, new float[] {2, -1});
            assertThat(table.lookupPooled(weighted, Combiner.SUM)).containsExactly(0, 0, 0, 0, 0, 255);
            Matches best = table.nearest(new float[] {1, 0, 0}, 5, Metric.DOT, 2);
            assertThat(best.keys()).containsExactly(3, 1, -1);
            assertThat(best.scores()).containsExactly(3, 1, Float.NEGATIVE_INFINITY);
            assertThat(table.nearest(new float[][] {{1, 0, 0}, {-1, 0, 0}}, 1, Metric.DOT, null))
                    .extracting(matches -> matches.keys()[0])
                    .containsExactly(3L, 1L);
        }
    }

    @Test
    void aGroupGivesItsFeaturesApartOrSideBySide() throws IOException {
        Map<String, Bags> batch = Map.of("item", Bags.plain(1, 2), "seen", Bags.of(new long[] {1, 3}, new long[0]));
        try (Export export = Export.open(file)) {
            assertThat(export.lookup(batch).get("seen")).containsExactly(2, 0, 257, 0, 0, 0);
            assertThat(export.lookupConcatenated(batch)).containsExactly(1, 0, 256, 2, 0, 257, 2, 0, 257, 0, 0, 0);
            assertThatIllegalArgumentException()
                    .isThrownBy(
                            () -> export.lookupConcatenated(Map.of("item", Bags.plain(1), "seen", batch.get("seen"))))
                    .withMessageContaining("feature 'seen' has 2");
        }
    }

    @Test
    void aCallUnderWayOutlivesTheExport() throws IOException {
        Export export = Export.open(file);
        try (Version version = export.acquire()) {
            export.close();
            float[] rows = {9, 9, 9, 9, 9, 9, 9, 9};
            version.table("item").read(new long[] {2, 4, 1}, 2, rows, 1, 4);
            assertThat(rows).containsExactly(9, 2, 0, 257, 9, 0, 0, 0);
        }
        assertThatIllegalStateException().isThrownBy(export::table).withMessage("the export is closed");
    }

    @Test
    @SuppressWarnings("try")
    void aSignalHandlerCannotUnmapWhatAnUpdateIsReading() throws IOException {
        try (Export export = Export.open(file)) {
            try (Cancellation handler = Cancellation.by(export::close, 0)) {
                assertThatIllegalStateException().isThrownBy(export::reload).withMessageContaining("own update");
            }
            assertThat(export.table().lookup(1)).containsExactly(1, 0, 256);
        }
    }

    @Test
    void valuesBeyondTwoGibibytesAndAcrossWindowsAreMapped() throws IOException {
        long[] positions = {0, (1L << 30) - 4, (1L << 31) - 4, (1L << 32) + 8};
        try (RandomAccessFile sparse =
                new RandomAccessFile(folder.resolve("sparse").toFile(), "rw")) {
            for (long position : positions) {
                sparse.seek(position);
                sparse.writeLong(Long.reverseBytes(~position));
            }
            try (Region region = Region.map(sparse.getChannel())) {
                for (long position : positions) {
                    assertThat(Memory.getLong(region.address(position))).isEqualTo(~position);
                }
            }
        }
    }
}
