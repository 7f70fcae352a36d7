package io.mxbridge.coding.planner;

import io.mxbridge.coding.GradientCode;
import io.mxbridge.coding.planner.internal.CodeRecipe;
import io.mxbridge.coding.planner.internal.Relaunch;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.internal.Internal;
import java.math.BigDecimal;
import java.math.MathContext;

/** An exact code with a relaunch or none, and what a step would take under them. Immutable. */
public final class Candidate {
    private final CodeRecipe recipe;
    private final Relaunch relaunch;
    private final double seconds;
    private final double cost;

    /** Takes figures that were worked out elsewhere. */
    @Internal
    public Candidate(CodeRecipe recipe, Relaunch relaunch, double seconds, double cost) {
        this.recipe = recipe;
        this.relaunch = relaunch;
        this.seconds = seconds;
        this.cost = cost;
    }

    /** Builds the code, which is the same each time. */
    public GradientCode code() {
        return recipe.build();
    }

    /** The default policy, with this candidate's relaunch. */
    public RoundPolicy policy() {
        return relaunch.applyTo(RoundPolicy.defaults());
    }

    /** The mean time of a step. */
    public double seconds() {
        return seconds;
    }

    /** The mean seconds for which a step's tasks run, summed over all workers and copies. */
    public double cost() {
        return cost;
    }

    /** The code, unbuilt. */
    @Internal
    public CodeRecipe recipe() {
        return recipe;
    }

    /** The relaunch alone. */
    @Internal
    public Relaunch relaunch() {
        return relaunch;
    }

    /** Names the code and the relaunch, as in "fractional, s = 2, relaunch after 0.15 s". */
    @Override
    public String toString() {
        String how = relaunch.cancels() ? ", cancel and relaunch after " : ", relaunch after ";
        return recipe + (relaunch.happens() ? how + figure(relaunch.after()) + " s" : "");
    }

    /** To four digits. */
    static String figure(double value) {
        return new BigDecimal(value)
                .round(new MathContext(4))
                .stripTrailingZeros()
                .toPlainString();
    }
}
