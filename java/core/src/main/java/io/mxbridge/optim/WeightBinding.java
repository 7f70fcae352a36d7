package io.mxbridge.optim;

import io.mxbridge.internal.memory.NdArrays;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.learning.regularization.Regularization;

/**
 * Shows the weights to an updater that needs them, as Ftrl and weight decay do.
 *
 * <p>DL4J and SameDiff give an updater only the gradient, but they give a regularization the weights too, just before.
 * So this is a regularization that changes nothing, and posts both for the updater that follows on the same thread.
 */
public final class WeightBinding implements Regularization {
    private static final long serialVersionUID = 1L;
    private static final ThreadLocal<NavigableMap<Long, Post>> POSTS = ThreadLocal.withInitial(TreeMap::new);

    /** Creates a binding, which has no state. */
    public WeightBinding() {}

    /** One variable's weights, and its part of the gradient. */
    record Post(INDArray weights, INDArray gradient) {}

    /** Hands over this thread's posts, by the address of their gradients. */
    static NavigableMap<Long, Post> take() {
        NavigableMap<Long, Post> posts = POSTS.get();
        POSTS.remove();
        return posts;
    }

    @Override
    public ApplyStep applyStep() {
        return ApplyStep.BEFORE_UPDATER;
    }

    @Override
    public void apply(INDArray param, INDArray gradView, double lr, int iteration, int epoch) {
        POSTS.get().put(NdArrays.address(gradView, "gradient"), new Post(param, gradView));
    }

    @Override
    public double score(INDArray param, int iteration, int epoch) {
        return 0;
    }

    @Override
    public WeightBinding clone() {
        return new WeightBinding();
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof WeightBinding;
    }

    @Override
    public int hashCode() {
        return WeightBinding.class.getName().hashCode();
    }
}
