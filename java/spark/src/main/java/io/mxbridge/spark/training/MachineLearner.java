package io.mxbridge.spark.training;

import io.mxbridge.model.FactorizationMachine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/** Applies decoded gradients to a factorization machine's tables. */
final class MachineLearner implements Learner<FactorizationMachine, long[], float[]> {
    private static final String NOTE = "progress";

    private FactorizationMachine model;

    MachineLearner(FactorizationMachine model) {
        this.model = model;
    }

    @Override
    public FactorizationMachine model() {
        return model;
    }

    @Override
    public MachineDifferentiator differentiator() {
        return new MachineDifferentiator(model.engine().schema(), model.engine().objective());
    }

    @Override
    public int width() {
        return model.engine().objective().width();
    }

    @Override
    public boolean isSparse() {
        return true;
    }

    @Override
    public boolean isDouble() {
        return false;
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
    public void apply(long[] keys, double[] gradients, int examples, double meanLoss) {
        model.engine().apply(keys, Message.narrow(gradients));
    }

    @Override
    public void save(Path file, String note) throws IOException {
        model.engine().notes().put(NOTE, note);
        try {
            model.save(file);
        } finally {
            model.engine().notes().remove(NOTE); // or the user's own saves would claim this position
        }
    }

    @Override
    public void restore(Path file, Consumer<String> checkNote) throws IOException {
        FactorizationMachine saved = FactorizationMachine.load(file);
        try {
            checkNote.accept(saved.engine().notes().getOrDefault(NOTE, ""));
            if (!identity(saved).equals(identity(model))) {
                throw new IllegalArgumentException(file + " is the checkpoint of the model " + identity(saved)
                        + ", but this one is " + identity(model) + ": restore those settings, or choose another path");
            }
        } catch (RuntimeException refusal) {
            saved.close();
            throw refusal;
        }
        saved.engine().notes().remove(NOTE);
        saved.engine().notes().putAll(model.engine().notes()); // they describe this run, which may have more epochs
        model.close();
        model = saved;
    }

    private static List<Object> identity(FactorizationMachine model) {
        return List.of(
                model.fields(),
                model.label(),
                model.classes(),
                model.engine().settings().toJson());
    }
}
