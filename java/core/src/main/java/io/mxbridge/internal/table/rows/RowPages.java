package io.mxbridge.internal.table.rows;

import io.mxbridge.internal.memory.WorkspaceBlock;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A table's rows, by number. They lie in pages that are cut from ND4J workspaces. The first pages hold 1, 1, 2, 4, ...
 * rows, so that a small table is small, and from 256 KiB on all pages are alike. A row's number gives its page with no
 * branch.
 *
 * <p>Pages never move, so growth copies nothing and a row keeps its address. A new workspace adds a quarter to the
 * table, up to 16 MiB of weights with their slots, or more if a batch needs it. So a lighter optimizer never keeps more
 * rows spare. Freed rows are used again first; their memory goes back only when the table closes.
 */
public final class RowPages implements AutoCloseable {
    private static final long LARGEST_PAGE_BYTES = 256 << 10;
    private static final long LEAST_SPARE_BYTES = 2 << 10;
    private static final long LARGEST_SPARE_WEIGHT_BYTES = 16 << 20;

    private final long rowBytes;
    private final long largestSpareBytes;
    private final long mostRows;
    private final int pageBits;
    private final List<WorkspaceBlock> blocks = new ArrayList<>();
    private final FreeRows freed = new FreeRows();
    /** For each page, where row 0 would lie if the page reached back that far. */
    private long[] origins = new long[0];

    private int pageCount;
    private int everUsed;
    private int inUse;

    /** Under a small {@code maxBytes} pages are smaller, so that little of it goes unused. */
    RowPages(RowLayout layout, long maxBytes, long maxRows) {
        rowBytes = layout.rowBytes();
        largestSpareBytes = LARGEST_SPARE_WEIGHT_BYTES / layout.weightBytes() * rowBytes;
        mostRows = Math.min(maxRows, Integer.MAX_VALUE);
        long rowsPerPage = Math.max(1, Math.min(LARGEST_PAGE_BYTES, maxBytes / 64) / rowBytes);
        pageBits = Long.SIZE - 1 - Long.numberOfLeadingZeros(rowsPerPage);
    }

    public int size() {
        return inUse;
    }

    /** The rows in use all have numbers below this. */
    public int end() {
        return everUsed;
    }

    /** For a row below {@link #end}. */
    public boolean isInUse(int row) {
        return !freed.contains(row);
    }

    public long address(int row) {
        return origins[page(row)] + row * rowBytes;
    }

    public long bytes() {
        return firstRow(pageCount) * rowBytes;
    }

    List<WorkspaceBlock> blocks() {
        return List.copyOf(blocks);
    }

    /** The fewest bytes that {@link #reserve} would add. */
    public long bytesToReserve(long newRows) {
        return Math.max(0, firstRow(pagesFor(inUse + newRows)) * rowBytes - bytes());
    }

    /** Makes room for more rows. To keep workspaces few, it may take up to {@code spareBytes} more than they need. */
    public void reserve(long newRows, long spareBytes) {
        int needed = pagesFor(inUse + newRows);
        if (needed <= pageCount) {
            return;
        }
        long ahead = Math.min(Math.max(LEAST_SPARE_BYTES, Math.min(bytes() / 4, largestSpareBytes)), spareBytes);
        int pages = Math.max(needed, page((int) Math.min(mostRows, (bytes() + ahead) / rowBytes)));
        if (origins.length < pages) {
            origins = Arrays.copyOf(origins, Math.max(pages, 2 * pageCount));
        }
        freed.reserve(firstRow(pages));
        WorkspaceBlock block = new WorkspaceBlock(firstRow(pages) * rowBytes - bytes());
        blocks.add(block);
        Arrays.fill(origins, pageCount, pages, block.address() - bytes());
        pageCount = pages;
    }

    /** Takes a row from the reserved room. Its contents are arbitrary. */
    int allocate() {
        return inUse++ == everUsed ? everUsed++ : freed.take();
    }

    /** Several threads may free rows at once. {@link #countFreed} must follow. */
    void free(int row) {
        freed.add(row);
    }

    void countFreed(long rows) {
        inUse -= (int) rows;
    }

    @Override
    public void close() {
        blocks.forEach(WorkspaceBlock::close);
        blocks.clear();
        freed.close();
        pageCount = 0;
    }

    private int page(int row) {
        return (row >>> pageBits) + Math.min(Integer.SIZE - Integer.numberOfLeadingZeros(row), pageBits);
    }

    private long firstRow(int page) {
        return page <= pageBits ? (1L << page) >>> 1 : (long) (page - pageBits) << pageBits;
    }

    /** A table at {@code max_rows} takes in new rows in the place of old ones. */
    private int pagesFor(long rows) {
        return rows == 0 ? 0 : page((int) Math.min(rows, mostRows) - 1) + 1;
    }
}
