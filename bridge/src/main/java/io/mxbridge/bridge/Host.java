package io.mxbridge.bridge;

import org.deeplearning4j.config.DL4JClassLoading;
import org.nd4j.common.config.ND4JClassLoading;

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
    }
}
