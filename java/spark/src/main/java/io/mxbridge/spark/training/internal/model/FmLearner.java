package io.mxbridge.spark.training.internal.model;

import io.mxbridge.model.FactorizationMachine;
import io.mxbridge.model.internal.ModelEngine;
import io.mxbridge.model.internal.ModelSettings;
import io.mxbridge.model.internal.schema.Field;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;

/** Applies decoded gradients to a factorization machine's tables. */
public final class FmLearner implements Learner<FactorizationMachine, long[], float[]> {
    private static final String PROGRESS = "progress";
    private static final String COUNTED = "counted_step";

    private final FmDifferentiator differentiator;

    private FactorizationMachine model;
    /** The last step whose keys a bounded model has counted, or -1. */
    private long counted = -1;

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
            differentiator = new FmDifferentiator(
                    engine.schema(), engine.objective(), engine.settings().minCount() > 1);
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
    public float[] read(long[] keys, long step, Supplier<int[]> occurrences) {
        if (!differentiator.counting() && model.engine().settings().maxRows() == null) {
            return read(keys);
        }
        boolean again = step == counted;
        int[] counts = again ? new int[keys.length] : differentiator.counting() ? occurrences.get() : null;
        float[] rows = counts == null ? read(keys) : model.engine().rows(keys, key -> counts[key]);
        counted = step;
        return rows;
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
        if (counted >= 0) {
            model.engine().notes().put(COUNTED, Long.toString(counted));
        }
        try {
            model.save(file);
        } finally {
            model.engine().notes().remove(PROGRESS); // or the user's own saves would claim this position
            model.engine().notes().remove(COUNTED);
        }
    }

    @Override
    public void restore(Path file, Consumer<String> checkProgress) throws IOException {
        FactorizationMachine saved = FactorizationMachine.load(file);
        try {
            checkProgress.accept(saved.engine().notes().getOrDefault(PROGRESS, ""));
            if (!continues(saved)) {
                throw new IllegalArgumentException(file + " is the checkpoint of the model "
                        + identity(saved) + ", but this one is "
                        + identity(model)
                        + ": restore those settings, or choose another path");
            }
        } catch (RuntimeException refusal) {
            saved.close();
            throw refusal;
        }
        saved.engine().notes().remove(PROGRESS);
        counted = NumberUtils.toLong(saved.engine().notes().remove(COUNTED), -1);
        saved.engine().notes().putAll(model.engine().notes()); // they describe this run, which may have more epochs
        model.close();
        model = saved;
    }

    private boolean continues(FactorizationMachine saved) {
        ModelSettings settings = model.engine().settings();
        List<Object> found = identity(saved, saved.engine().settings(), Set.of());
        // Before columns of fractions were guessed to be numeric, the same call made categories of them.
        Set<String> categories = saved.engine().schema().fields().stream()
                .filter(Field.Category.class::isInstance)
                .map(Field::name)
                .collect(Collectors.toSet());
        return Stream.of(settings, settings.withoutLimits())
                .anyMatch(each -> found.equals(identity(model, each, categories)));
    }

    private static List<Object> identity(FactorizationMachine model) {
        return identity(model, model.engine().settings(), Set.of());
    }

    /** A field that was guessed to be numeric counts as a category if it is among the {@code categories}. */
    private static List<Object> identity(FactorizationMachine model, ModelSettings settings, Set<String> categories) {
        List<String> fields = model.engine().schema().fields().stream()
                .map(field -> field instanceof Field.Quantity quantity
                                && quantity.guessed()
                                && categories.contains(field.name())
                        ? field.name()
                        : described(field))
                .toList();
        return List.of(fields, model.label(), model.classes(), settings.toJson());
    }

    private static String described(Field field) {
        if (field instanceof Field.Bag bag) {
            return field.name() + " (multi, by " + bag.separator() + ")";
        }
        return field.name() + (field.numeric() ? " (numeric)" : field.multi() ? " (vector)" : "");
    }
}
