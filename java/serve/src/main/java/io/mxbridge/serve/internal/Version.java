package io.mxbridge.serve.internal;

import io.mxbridge.internal.export.ExportedFeature;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/** One state of a served export, which never changes. Each holder closes it once, and its memory goes with the last. */
public final class Version implements AutoCloseable {
    final MappedCopy copy;

    private final Map<String, TableView> tables;
    private final Map<String, String> metadata;
    private final AtomicInteger holders = new AtomicInteger(1);
    private Object attachment;

    /** Takes over one use of the copy, and the tables' changes. */
    Version(MappedCopy copy, Map<String, TableView> tables, Map<String, String> metadata) {
        this.copy = copy;
        this.tables = Collections.unmodifiableMap(tables);
        this.metadata = Collections.unmodifiableMap(metadata);
    }

    /** The export as its file has it. */
    static Version of(MappedCopy copy) {
        Map<String, TableView> tables = new LinkedHashMap<>();
        copy.header.tables().forEach((name, table) -> tables.put(name, new TableView(table, copy.rows(table), null)));
        return new Version(copy, tables, copy.header.application());
    }

    public Map<String, TableView> tables() {
        return tables;
    }

    /** The table of that name, or of that feature. For null it is the only table. */
    public TableView table(String name) {
        if (name == null) {
            if (tables.size() != 1) {
                throw new IllegalArgumentException("the export has the tables " + tables.keySet() + ": name one");
            }
            return tables.values().iterator().next();
        }
        TableView table = tables.get(name);
        return table != null
                ? table
                : features().stream()
                        .filter(feature -> feature.name().equals(name))
                        .map(feature -> tables.get(feature.table()))
                        .findAny()
                        .orElseThrow(() -> new IllegalArgumentException(
                                "the export has the tables " + tables.keySet() + ", got '" + name + "'"));
    }

    /** A group's features, or none. */
    public List<ExportedFeature> features() {
        return copy.header.features();
    }

    /** The application's own. */
    public Map<String, String> metadata() {
        return metadata;
    }

    /** What was worked out from this version before it was first served. */
    public Object attachment() {
        return attachment;
    }

    /** Lets go. Unmapping a large file takes long, so a caller who happens to be the last does not wait for it. */
    @Override
    public void close() {
        if (holders.decrementAndGet() == 0) {
            Thread freeing = new Thread(this::free, "mxbridge-unmap");
            freeing.setDaemon(true);
            freeing.start();
        }
    }

    /** Lets go, and frees the memory on this thread if nobody else holds it. */
    void retire() {
        if (holders.decrementAndGet() == 0) {
            free();
        }
    }

    /** Adds a holder, unless the last has let go. */
    boolean tryHold() {
        for (int seen; (seen = holders.get()) > 0; ) {
            if (holders.weakCompareAndSetVolatile(seen, seen + 1)) {
                return true;
            }
        }
        return false;
    }

    void attach(Function<Version, Object> attach) {
        attachment = attach.apply(this);
    }

    private void free() {
        tables.values().forEach(TableView::freeChanges);
        copy.release();
    }
}
