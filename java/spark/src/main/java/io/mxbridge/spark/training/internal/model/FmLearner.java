package io.mxbridge.spark.training.internal.model;

import io.mxbridge.model.FactorizationMachine;
import io.mxbridge.model.internal.ModelEngine;
import io.mxbridge.model.internal.ModelSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/** Applies decoded gradients to a factorization machine's tables. */
public final class FmLearner implements Learner<FactorizationMachine, long[], float[]> {
    private static final String PROGRESS = "progress";

    private final FmDifferentiator differentiator;

    private FactorizationMachine model;

    /**
     * A run that will resume must encode its rows as the checkpoint's model does, which may be of an older version. The
     * workers get their rows before {@link #restore}, so the checkpoint is looked at here too.
     *
     * @param checkpoint may be null, or not exist yet
     */
    public FmLearner(FactorizationMachine model, Path checkpoint) {
        this.model = model;
        boolean resumes = checkpoint != null && Files.isRegularFile(checkpoint);
        try (FactorizationMachine saved = resumes ? FactorizationMachine.load(checkpoint) : null) {
            ModelEngine engine = (resumes && continues(saved) ? saved : model).engine();
            differentiator = new FmDifferentiator(engine.schema(), engine.objective());
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    @Override
    public FactorizationMachine model() {
        return model;
    }

    @Override
    public FmDifferentiator differentiator() {
        return differentiator;
    }

    @Override
    public RowFormat format() {
        return new RowFormat(differentiator.width(), true, false);
    }

    @Override
    public long steps() {
        return model.step();
    }

    @Override
    public float[] read(long[] keys) {
        return model.engine().rows(keys);
    }

    @Override
    public float[] peek(long[] keys) {
        return model.engine().peek(keys);
    }

    @Override
    public void apply(long[] keys, double[] gradients, int examples, double meanLoss) {
        model.engine().apply(keys, differentiator.unpack(gradients), examples);
    }

    @Override
    public void save(Path file, String progress) throws IOException {
        model.engine().notes().put(PROGRESS, progress);
        try {
            model.save(file);
        } finally {
            model.engine().notes().remove(PROGRESS); // or the user's own saves would claim this position
        }
    }

    @Override
    public void restore(Path file, Consumer<String> checkProgress) throws IOException {
        FactorizationMachine saved = FactorizationMachine.load(file);
        try {
            checkProgress.accept(saved.engine().notes().getOrDefault(PROGRESS, ""));
            if (!continues(saved)) {
                throw new IllegalArgumentException(file + " is the checkpoint of the model "
                        + identity(saved, saved.engine().settings()) + ", but this one is "
                        + identity(model, model.engine().settings())
                        + ": restore those settings, or choose another path");
            }
        } catch (RuntimeException refusal) {
            saved.close();
            throw refusal;
        }
        saved.engine().notes().remove(PROGRESS);
        saved.engine().notes().putAll(model.engine().notes()); // they describe this run, which may have more epochs
        model.close();
        model = saved;
    }

    private boolean continues(FactorizationMachine saved) {
        ModelSettings settings = model.engine().settings();
        List<Object> found = identity(saved, saved.engine().settings());
        return found.equals(identity(model, settings)) || found.equals(identity(model, settings.withoutLimits()));
    }

    private static List<Object> identity(FactorizationMachine model, ModelSettings settings) {
        List<String> fields = model.engine().schema().fields().stream()
                .map(field -> field.name() + (field.numeric() ? " (numeric)" : ""))
                .toList();
        return List.of(fields, model.label(), model.classes(), settings.toJson());
    }
}
