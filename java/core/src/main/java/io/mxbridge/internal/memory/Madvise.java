package io.mxbridge.internal.memory;

import com.sun.jna.Function;
import org.slf4j.LoggerFactory;

/** Linux's {@code madvise}, which {@link HugePages} loads by name. JNA comes with ND4J, but users are free to exclude it. */
final class Madvise implements HugePages.Adviser {
    private final Function function;

    Madvise() {
        try {
            function = Function.getFunction("c", "madvise");
        } catch (RuntimeException | LinkageError e) {
            LoggerFactory.getLogger(HugePages.class).info("mxbridge cannot ask for huge pages: {}", e.toString());
            throw e;
        }
    }

    @Override
    public void advise(long address, long bytes, int advice) {
        function.invokeInt(new Object[] {address, bytes, advice});
    }
}
