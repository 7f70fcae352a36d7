package io.mxbridge.spark.ml;

import io.mxbridge.spark.ml.internal.store.ModelFolder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Function;
import org.apache.hadoop.fs.Path;
import org.apache.spark.ml.util.DefaultParamsReader;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;

/** Reads what a {@link StageWriter} saved. */
final class StageReader<T> extends MLReader<T> {
    private final Class<T> type;
    private final Function<String, T> withUid;

    StageReader(Class<T> type, Function<String, T> withUid) {
        this.type = type;
        this.withUid = withUid;
    }

    @Override
    public T load(String path) {
        try {
            ModelFolder folder = new ModelFolder(sparkSession(), path);
            T stage = folder.isFile() && FMModel.class.isAssignableFrom(type)
                    ? withUid.apply(Identifiable.randomUID(type.getSimpleName()))
                    : params(path);
            if (stage instanceof FMModel<?> model) {
                model.holding(folder.read());
            }
            String initial = new Path(path, StageWriter.INITIAL_MODEL).toString();
            if (stage instanceof FMEstimator<?, ?> estimator && new ModelFolder(sparkSession(), initial).exists()) {
                estimator.set(
                        estimator.initialModel(),
                        estimator.modelReader().session(sparkSession()).load(initial));
            }
            return stage;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private T params(String path) {
        Object stage = new DefaultParamsReader<>().session(sparkSession()).load(path);
        if (!type.isInstance(stage)) {
            throw new IllegalArgumentException(path + " must hold an " + type.getSimpleName() + ", got "
                    + stage.getClass().getName());
        }
        return type.cast(stage);
    }
}
