package io.mxbridge.internal.kernel;

import static org.nd4j.linalg.ops.transforms.Transforms.abs;
import static org.nd4j.linalg.ops.transforms.Transforms.max;
import static org.nd4j.linalg.ops.transforms.Transforms.pow;
import static org.nd4j.linalg.ops.transforms.Transforms.sign;
import static org.nd4j.linalg.ops.transforms.Transforms.sqrt;

import io.mxbridge.internal.kernel.Rule.AdagradRule;
import io.mxbridge.internal.kernel.Rule.AdamRule;
import io.mxbridge.internal.kernel.Rule.FtrlRule;
import io.mxbridge.internal.kernel.Rule.RowwiseAdagradRule;
import io.mxbridge.internal.kernel.Rule.SgdRule;
import io.mxbridge.internal.memory.Device;
import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;

/**
 * The rules in ND4J's own operations, which run on any of its backends.
 *
 * <p>It reads no value on the host. So CUDA's executioner orders all the work on the thread's stream, and nothing has to
 * be synchronized. For the same reason a choice is a product with 0 or 1, and never a branch. It makes several passes
 * where a {@link Kernel} makes one, and may round differently.
 */
public final class ArrayKernel {
    private final DataType type;

    /** New arrays: what to subtract from the weights, and the slots' next values. */
    public record Result(INDArray update, List<INDArray> slots) {}

    public ArrayKernel(DataType type) {
        if (type != DataType.FLOAT && type != DataType.DOUBLE) {
            throw new IllegalArgumentException("the data type must be FLOAT or DOUBLE, got " + type);
        }
        this.type = type;
    }

    /** Whether dense arrays go through this: off the CPU, or with {@code -Dmxbridge.kernel=nd4j}. */
    public static boolean isChosen() {
        return !Device.isCpu() || "nd4j".equals(System.getProperty("mxbridge.kernel"));
    }

    /**
     * Computes a step on arrays of one shape, and changes none of them.
     *
     * @param w may be null if the rule has no use for it
     * @param slots where a slot is one number for each row, it is a column, and the gradient is a matrix
     */
    public Result apply(Rule rule, INDArray w, INDArray g, List<INDArray> slots) {
        if (rule instanceof SgdRule sgd) {
            INDArray total = sgd.decay() == 0 ? g : w.mul(setting(sgd.decay())).addi(g);
            return new Result(total.mul(setting(sgd.rate())), List.of());
        } else if (rule instanceof AdagradRule adagrad) {
            INDArray a = g.mul(g).addi(slots.get(0));
            INDArray root = sqrt(a.add(setting(adagrad.epsilon())), false);
            return new Result(g.mul(setting(adagrad.rate())).divi(root), List.of(a));
        } else if (rule instanceof RowwiseAdagradRule rowwise) {
            return rowwiseAdagrad(rowwise, g, slots.get(0));
        } else if (rule instanceof AdamRule adam) {
            return adam(adam, w, g, slots.get(0), slots.get(1));
        } else if (rule instanceof FtrlRule ftrl) {
            return ftrl(ftrl, w, g, slots.get(0), slots.get(1));
        }
        throw new IllegalArgumentException(rule + " has no kernel in ND4J's operations");
    }

    private Result rowwiseAdagrad(RowwiseAdagradRule rule, INDArray g, INDArray accumulator) {
        INDArray h = g.mul(g).mean(true, 1).addi(accumulator);
        double epsilon = Math.max(rule.epsilon(), Math.sqrt(smallest()));
        return new Result(g.mulColumnVector(sqrt(h, true).addi(epsilon).rdivi(setting(rule.rate()))), List.of(h));
    }

    private Result adam(AdamRule rule, INDArray w, INDArray g, INDArray momentum, INDArray velocity) {
        INDArray m = momentum.mul(setting(rule.beta1())).addi(g.mul(setting(1 - rule.beta1())));
        INDArray v = velocity.mul(setting(rule.beta2())).addi(g.mul(g).muli(setting(1 - rule.beta2())));
        INDArray update = m.mul(setting(rule.rate())).divi(sqrt(v, true).addi(setting(rule.epsilon())));
        return new Result(rule.decay() == 0 ? update : update.addi(w.mul(setting(rule.decay()))), List.of(m, v));
    }

    private Result ftrl(FtrlRule rule, INDArray w, INDArray g, INDArray accum, INDArray linear) {
        INDArray n = g.mul(g).addi(accum);
        if (rule.rate() == 0) { // the formula divides by the rate, so at 0 only the accumulator advances
            return new Result(g.like(), List.of(n, linear.dup()));
        }
        double inverseRate = 1 / setting(rule.rate());
        INDArray scale = power(n, -rule.power());
        INDArray pull = scale.sub(power(accum, -rule.power())).muli(inverseRate).muli(w);
        INDArray z = w.mul(2 * setting(rule.shrinkage())).addi(g).subi(pull).addi(linear);
        INDArray beyondL1 = max(abs(z, true).subi(setting(rule.l1())), 0, false).muli(sign(z, true));
        INDArray minusNext = beyondL1.divi(scale.muli(inverseRate).addi(2 * setting(rule.l2())));
        return new Result(minusNext.addi(w), List.of(n, z)); // subtracting this from w keeps a zero exact
    }

    private static INDArray power(INDArray values, double exponent) {
        return exponent == 0.5 ? sqrt(values, true) : pow(values, exponent, true);
    }

    /** A positive setting stays a normal number, so that a tiny epsilon does not become 0. */
    private double setting(double value) {
        return value > 0 ? Math.max(value, smallest()) : value;
    }

    private double smallest() {
        return type == DataType.FLOAT ? Float.MIN_NORMAL : Double.MIN_NORMAL;
    }
}
