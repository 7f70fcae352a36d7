package io.mxbridge.coding.solver;

import io.mxbridge.coding.frame.Frame;
import io.mxbridge.coding.gossip.GossipGraph;
import io.mxbridge.coding.internal.Limits;
import io.mxbridge.coding.internal.Matrix;
import io.mxbridge.coding.runner.DeadlineException;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.coding.runner.Workers;
import io.mxbridge.coding.solver.internal.EncodedShard;
import io.mxbridge.coding.solver.internal.LevelCode;
import io.mxbridge.coding.solver.internal.LocalRows;
import io.mxbridge.coding.solver.internal.Rows;
import io.mxbridge.coding.solver.internal.Spectrum;
import io.mxbridge.internal.Internal;
import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.memory.NdArrays;
import io.mxbridge.optim.MxOptimizer;
import io.mxbridge.table.DivergenceException;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Function;
import org.nd4j.linalg.api.ndarray.INDArray;

/**
 * Fits a linear model on encoded data, taking the first k answers of each round. Immutable.
 *
 * <pre>{@code
 * Solution solution = EncodedSolver.ridge(1.0).workers(8).k(6).build().solve(features, labels);
 * }</pre>
 *
 * <p>The objectives are scikit-learn's, and leave the intercept unpenalised. All arithmetic is in float64.
 */
public final class EncodedSolver {
    /** The driver of block coordinate descent holds about 40 numbers for each row. */
    private static final int MAX_COORDINATE_DESCENT_ROWS = 10_000_000;

    private final Model model;
    private final double parameter;
    private final Method method;
    private final MxOptimizer optimizer;
    private final Encoding.Plan plan;
    private final int k;
    private final boolean fitIntercept;
    private final int maxIterations;
    private final double tolerance;
    private final RoundPolicy policy;
    private final SequentialApproximation.Schedule schedule;
    private final GossipDescent.Settings gossip;

    private EncodedSolver(Builder builder) {
        model = builder.model;
        parameter = builder.parameter;
        optimizer = builder.optimizer == null ? null : builder.optimizer.clone();
        method = Objects.requireNonNullElse(builder.method, builder.impliedMethod());
        if (!model.methods.contains(method)) {
            throw new IllegalArgumentException(
                    "the method for " + model.title + " must be one of " + model.methods + ", got " + method);
        }
        if (optimizer != null && method != Method.GRADIENT_DESCENT) {
            throw new IllegalArgumentException(
                    "only ridge by " + Method.GRADIENT_DESCENT + " takes an optimizer, got " + method);
        }
        if (optimizer != null) {
            optimizer.requireDenseForm("a solver's coefficients");
        }
        Limits.checkWorkers(builder.workers);
        plan = new Encoding.Plan(builder.frame, builder.workers, builder.seed);
        k = Objects.requireNonNullElse(builder.k, builder.workers);
        Limits.checkFirst(k, builder.workers);
        fitIntercept = builder.fitIntercept;
        maxIterations = (int) Ranges.closed("max_iter", builder.maxIterations, 1, Integer.MAX_VALUE - 1);
        tolerance = Ranges.closed("tol", builder.tolerance, 0, 1);
        policy = builder.policy;
        requireMethod(Method.SEQUENTIAL, "levels", builder.levels);
        requireMethod(Method.SEQUENTIAL, "stage_iter", builder.stageIterations);
        schedule = new SequentialApproximation.Schedule(builder.levels, builder.stageIterations);
        schedule.check(k);
        requireMethod(Method.GOSSIP, "graph", builder.graph);
        requireMethod(Method.GOSSIP, "copies", builder.copies);
        requireMethod(Method.GOSSIP, "learning_rate", builder.learningRate);
        gossip = method == Method.GOSSIP
                ? GossipDescent.Settings.of(plan, k, builder.graph, builder.copies, builder.learningRate)
                : null;
    }

    /** Minimises {@code ‖y − Xw − b‖² + alpha·‖w‖²}, by L-BFGS unless told otherwise. */
    public static Builder ridge(double alpha) {
        return new Builder(Model.RIDGE, checkedAlpha(alpha));
    }

    /** Minimises {@code ‖y − Xw − b‖²/2n + alpha·‖w‖₁} over n rows, by proximal gradient. */
    public static Builder lasso(double alpha) {
        return new Builder(Model.LASSO, checkedAlpha(alpha));
    }

    /** Minimises {@code c·Σ log loss + ‖w‖²/2} for labels of 0 and 1, by block coordinate descent. */
    public static Builder logistic(double c) {
        if (!(c > 0 && Double.isFinite(c) && Double.isFinite(1 / c))) {
            throw new IllegalArgumentException("C must be finite and above 0, got " + c);
        }
        return new Builder(Model.LOGISTIC, c);
    }

    /**
     * Fits data in this process, with a thread for each worker.
     *
     * @param features a matrix of rows by features
     * @param labels a vector of one label for each row
     * @throws IllegalArgumentException if the data is empty, misshapen or not finite
     * @throws DeadlineException if fewer than k workers answer a round in time
     * @throws DivergenceException if the objective grows
     */
    public Solution solve(INDArray features, INDArray labels) {
        NdArrays.requireLive(features, "features");
        NdArrays.requireLive(labels, "labels");
        if (features.rank() != 2 || !labels.isVectorOrScalar() || labels.length() != features.size(0)) {
            throw new IllegalArgumentException("features must be a matrix with one label for each row, got shapes "
                    + Arrays.toString(features.shape()) + " and " + Arrays.toString(labels.shape()));
        }
        int columns = features.columns();
        return solve(new LocalRows(features.rows(), row -> {
            double[] values = new double[columns + 1];
            Arrays.setAll(values, column -> column < columns ? features.getDouble(row, column) : labels.getDouble(row));
            return values;
        }));
    }

    /** Fits data wherever it lies. */
    @Internal
    public Solution solve(Rows data) {
        Summary summary = Summary.of(data, model.loss);
        Problem problem = Problem.of(model, parameter, fitIntercept, summary);
        Run run = new Run(problem, data, tolerance);
        if (run.isOptimal()) {
            return run.solution();
        }
        switch (method) {
            case BLOCK_COORDINATE_DESCENT -> descendOnFeatures(run, problem, data, summary.checksum());
            case SEQUENTIAL -> descendInStages(run, problem, data);
            case GOSSIP -> descendByGossip(run, problem, data, summary.checksum());
            default -> descendOnRows(run, problem, data, summary.checksum());
        }
        return run.solution();
    }

    private void descendInStages(Run run, Problem problem, Rows data) {
        int[] levels = schedule.levelsFor(problem.features(), k);
        Spectrum spectrum = Spectrum.of(data, problem::featuresAndLabels, problem.features());
        LevelCode code = new LevelCode(levels, plan.workers(), plan.seed());
        int[] stages = schedule.iterationsFor(levels, maxIterations);
        try (Workers<double[][]> workers = data.place(code.encode(spectrum.directions()), policy)) {
            run.descend(
                    () -> new SequentialApproximation(problem, spectrum, code, workers, stages),
                    workers.count(),
                    maxIterations);
        }
    }

    private void descendByGossip(Run run, Problem problem, Rows data, long checksum) {
        try (Workers<EncodedShard> workers =
                data.deal(GossipDescent.encoder(problem, gossip.code()), plan.workers(), checksum, policy)) {
            run.descend(
                    () -> new GossipDescent(problem, workers, k, gossip, plan.seed()), workers.count(), maxIterations);
        }
    }

    private void descendOnRows(Run run, Problem problem, Rows data, long checksum) {
        Function<LeastSquares, Descent> descent = descentOnRows(problem, data);
        try (Workers<EncodedShard> workers =
                data.deal(LeastSquares.encoder(problem, plan), plan.workers(), checksum, policy)) {
            run.descend(() -> descent.apply(new LeastSquares(problem, workers, k)), workers.count(), maxIterations);
        }
    }

    private Function<LeastSquares, Descent> descentOnRows(Problem problem, Rows data) {
        if (optimizer != null) {
            return objective -> new OptimizerDescent(objective, optimizer);
        }
        Scaling scaling = Scaling.of(problem, data);
        return objective -> method == Method.LBFGS
                ? new Lbfgs(objective, scaling)
                : new ProximalGradient(objective, scaling, plan.seed());
    }

    private void descendOnFeatures(Run run, Problem problem, Rows data, long checksum) {
        if (problem.rows() > MAX_COORDINATE_DESCENT_ROWS) {
            throw new IllegalArgumentException(method + " takes at most " + MAX_COORDINATE_DESCENT_ROWS + " rows, got "
                    + problem.rows() + ": sample them, or use another method");
        }
        double[] labels = BlockCoordinateDescent.labels(problem, data);
        Rows.Pass<Matrix[]> encoder = BlockCoordinateDescent.encoder(problem, plan);
        try (Workers<EncodedShard> workers = data.deal(encoder, plan.workers(), checksum, policy)) {
            run.descend(
                    () -> new BlockCoordinateDescent(problem, workers, k, plan, labels),
                    workers.count(),
                    maxIterations);
        }
    }

    private void requireMethod(Method needed, String setting, Object value) {
        if (value != null && method != needed) {
            throw new IllegalArgumentException(
                    "only the method " + needed + " takes " + setting + ", got " + method + ": leave it out");
        }
    }

    private static double checkedAlpha(double alpha) {
        if (!(alpha >= 0 && Double.isFinite(alpha))) {
            throw new IllegalArgumentException("alpha must be finite and at least 0, got " + alpha);
        }
        return alpha;
    }

    /** Builds an {@link EncodedSolver}. */
    public static final class Builder {
        private final Model model;
        private final double parameter;
        private Method method;
        private MxOptimizer optimizer;
        private Frame frame = Frame.STEINER;
        private int workers = 8;
        private Integer k;
        private boolean fitIntercept = true;
        private int maxIterations = 1000;
        private double tolerance = 1e-10;
        private long seed;
        private RoundPolicy policy = RoundPolicy.defaults();
        private int[] levels;
        private int[] stageIterations;
        private GossipGraph graph;
        private Integer copies;
        private Double learningRate;

        private Builder(Model model, double parameter) {
            this.model = model;
            this.parameter = parameter;
        }

        /** Sets the method, of which logistic regression has only one. */
        public Builder method(Method value) {
            method = value;
            return this;
        }

        /**
         * Has an optimizer take the steps of gradient descent, which then is the default method. It is given the
         * gradient of the ridge objective over twice the number of rows.
         */
        public Builder optimizer(MxOptimizer value) {
            optimizer = value;
            return this;
        }

        /** Sets the encoding. The default is {@link Frame#STEINER}. */
        public Builder frame(Frame value) {
            frame = Objects.requireNonNull(value, "frame");
            return this;
        }

        /** Sets how many workers share the encoded data. The default is 8. */
        public Builder workers(int value) {
            workers = value;
            return this;
        }

        /** Sets how many answers end a round. The default is all of them. */
        public Builder k(int value) {
            k = value;
            return this;
        }

        /** Sets whether there is an intercept, as there is by default. */
        public Builder fitIntercept(boolean value) {
            fitIntercept = value;
            return this;
        }

        /** Sets the most iterations. The default is 1000. */
        public Builder maxIterations(int value) {
            maxIterations = value;
            return this;
        }

        /** Sets the share of its first norm below which the gradient ends the run. The default is 1e-10. */
        public Builder tolerance(double value) {
            tolerance = value;
            return this;
        }

        /** Sets the seed from which the frames are drawn. The default is 0. */
        public Builder seed(long value) {
            seed = value;
            return this;
        }

        /** Sets each round's deadline, relaunch and injected delays. */
        public Builder policy(RoundPolicy value) {
            policy = Objects.requireNonNull(value, "policy");
            return this;
        }

        /**
         * For {@link Method#SEQUENTIAL}: how many singular directions each answer adds, from the first to the k-th. They
         * add up to the features. By default, ℓ answers give the share (ℓ/k)² of them.
         */
        public Builder levels(int... rows) {
            levels = rows.clone();
            return this;
        }

        /** For {@link Method#SEQUENTIAL}: the iterations at each level but the last, or one number for all. The default is 10. */
        public Builder stageIterations(int... counts) {
            stageIterations = counts.clone();
            return this;
        }

        /** Sets who averages with whom, which makes {@link Method#GOSSIP} the default method. Its own default is a ring. */
        public Builder graph(GossipGraph value) {
            graph = Objects.requireNonNull(value, "graph");
            return this;
        }

        /** For {@link Method#GOSSIP}: how many workers hold each row. The default is 2. */
        public Builder copies(int value) {
            copies = value;
            return this;
        }

        /**
         * For {@link Method#GOSSIP}: a worker's step along its coded gradient of half the objective. The default is the
         * largest that overshoots for no worker.
         */
        public Builder learningRate(double value) {
            learningRate = value;
            return this;
        }

        /** Checks the settings and builds the solver. */
        public EncodedSolver build() {
            return new EncodedSolver(this);
        }

        private Method impliedMethod() {
            if (model == Model.RIDGE && (graph != null || optimizer != null)) {
                return graph != null ? Method.GOSSIP : Method.GRADIENT_DESCENT;
            }
            return model.methods.get(0);
        }
    }
}
