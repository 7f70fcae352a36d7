package io.mxbridge.internal.memory;

/**
 * Asks Linux to back large blocks with pages of 2 MiB, as NumPy does. With small pages, nearly every row of a large table
 * costs a walk of the page tables as well as its cache miss. Elsewhere, or if the kernel declines, nothing changes.
 */
final class HugePages {
    static final long BYTES = 2 << 20;

    private static final long SMALL_PAGE_AT_MOST = 64 << 10;
    private static final int MADV_DONTNEED = 4;
    private static final int MADV_HUGEPAGE = 14;

    private HugePages() {}

    interface Adviser {
        void advise(long address, long bytes, int advice);
    }

    /** The alignment that a block of this size should have. */
    static long alignment(long bytes) {
        return bytes >= BYTES && Libc.MADVISE != null ? BYTES : Memory.LINE;
    }

    /** Advises a block that has not been touched since it was discarded. */
    static void advise(long address, long bytes) {
        madvise(address, bytes, MADV_HUGEPAGE);
    }

    /** Gives an allocation's pages back, which {@code malloc} might not. Any of its contents may turn to zeros. */
    static void discard(long address, long bytes) {
        madvise(address, bytes, MADV_DONTNEED);
    }

    private static void madvise(long address, long bytes, int advice) {
        if (alignment(bytes) == BYTES) {
            long start = Memory.alignUp(address, SMALL_PAGE_AT_MOST);
            long end = (address + bytes) & -SMALL_PAGE_AT_MOST;
            Libc.MADVISE.advise(start, end - start, advice);
        }
    }

    /** Loaded with the first large block. The call needs native code, so only mxbridge-core has it. */
    private static final class Libc {
        static final Adviser MADVISE = "Linux".equals(System.getProperty("os.name")) ? find() : null;

        private static Adviser find() {
            try {
                return (Adviser) Class.forName(HugePages.class.getPackageName() + ".Madvise")
                        .getDeclaredConstructor()
                        .newInstance();
            } catch (ReflectiveOperationException | LinkageError absent) {
                return null;
            }
        }
    }
}
