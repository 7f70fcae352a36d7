package io.mxbridge.bridge;

import io.mxbridge.internal.Parallel;
import io.mxbridge.internal.kernel.Kernels;
import java.io.IOException;
import java.io.InputStream;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import org.deeplearning4j.config.DL4JClassLoading;
import org.nd4j.common.config.ND4JClassLoading;
import org.nd4j.linalg.factory.Nd4j;

/** The JVM as its Python host sees it. */
public final class Host {
    private Host() {}

    /**
     * Points ND4J and DL4J at the loader of our jars. They default to the thread's, which does not see jars that were
     * added after another library started the JVM.
     */
    public static void prepare() {
        ClassLoader ours = Host.class.getClassLoader();
        ND4JClassLoading.setNd4jClassloader(ours);
        DL4JClassLoading.setDl4jClassloader(ours);
        System.getenv(); // Java copies the environment at the first look, and Python has a setting for ND4J in it now
    }

    /**
     * Loads ND4J on a thread that then ends. ND4J sets the OpenMP thread count of the thread that loads it, and shares
     * its OpenMP with PyTorch.
     */
    public static void loadNd4j() {
        CompletableFuture<Void> loaded =
                CompletableFuture.runAsync(Nd4j::getBackend, task -> new Thread(task, "mxbridge-loader").start());
        Kernels.link();
        loaded.join();
    }

    public static String javaVersion() {
        return System.getProperty("java.version");
    }

    public static String nd4jVersion() throws IOException {
        try (InputStream pom = Nd4j.class.getResourceAsStream("/META-INF/maven/org.nd4j/nd4j-api/pom.properties")) {
            Properties properties = new Properties();
            if (pom != null) {
                properties.load(pom);
            }
            return properties.getProperty("version", "unknown");
        }
    }

    public static String kernel() {
        return Kernels.isSimd() ? "simd" : "scalar";
    }

    /** Null where SIMD is available. */
    public static String whyNoSimd() {
        return Kernels.whyNoSimd().orElse(null);
    }

    public static int threads() {
        return Parallel.threads();
    }

    public static void setThreads(int threads) {
        Parallel.setThreads(threads);
    }
}
