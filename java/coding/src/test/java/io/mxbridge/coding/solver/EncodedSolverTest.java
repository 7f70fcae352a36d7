package io.mxbridge.coding.solver;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.coding.runner.Delays;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.coding.solver.internal.LocalRows;
import io.mxbridge.optim.MxSgd;
import io.mxbridge.table.DivergenceException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** The features are orthogonal, with XᵀX = 4·I and Xᵀy = (12, 4), so each answer has a closed form. */
class EncodedSolverTest {
    private final INDArray x = Nd4j.createFromArray(new float[][] {{1, 1}, {1, -1}, {-1, 1}, {-1, -1}});
    private final INDArray y = Nd4j.createFromArray(9.0, 7.0, 3.0, 1.0);

    @ParameterizedTest
    @EnumSource(names = "PROXIMAL_GRADIENT", mode = EnumSource.Mode.EXCLUDE)
    void ridgeShrinksEachCoefficientByTheSameFactor(Method method) {
        int workers = method == Method.GOSSIP ? 3 : 8; // only a complete graph ends at the optimum
        Solution solution =
                EncodedSolver.ridge(4).method(method).workers(workers).build().solve(x.dup('f'), y.reshape(4, 1));

        assertSolution(solution, 5, 1.5, 0.5);
        assertThat(solution.startingObjective()).isCloseTo(40, within(1e-9));
        assertThat(solution.objective()).isCloseTo(20, within(1e-9));
    }

    @Test
    void theLassoThresholdsEachCoefficient() {
        assertSolution(EncodedSolver.lasso(2).build().solve(x, y), 5, 1, 0);
    }

    @Test
    void weaklyPenalisedLogisticRegressionFindsTheLogOddsWithTwoWorkersDead() {
        INDArray group = Nd4j.createFromArray(0, 0, 0, 1, 1, 1, 1).reshape(7, 1);
        INDArray outcome = Nd4j.createFromArray(1, 0, 0, 1, 1, 1, 0);
        RoundPolicy policy = RoundPolicy.defaults().withDelays(Delays.of(Delays.DEAD, 0, 3));

        Solution solution =
                EncodedSolver.logistic(1e12).k(6).policy(policy).build().solve(group, outcome);

        assertSolution(solution, Math.log(1 / 2.0), Math.log(6));
        assertThat(solution.history())
                .extracting(Solution.Iteration::responders)
                .containsOnly(List.of(1, 2, 4, 5, 6, 7));
    }

    @Test
    void aRunLongerThanTheSavedPointsKeepsItsWholeHistory() {
        Solution solution = sgd(0.001).workers(1).maxIterations(1100).build().solve(x, y);

        assertThat(solution.history()).hasSize(1100);
        for (int iteration : new int[] {1, 1024, 1025, 1100}) {
            assertThat(solution.history().get(iteration - 1).objective())
                    .isCloseTo(40 * Math.pow(0.999, 2 * iteration), within(1e-9));
        }
        assertThat(solution.history()).extracting(Solution.Iteration::elapsed).isSorted();
    }

    @Test
    void fastAndSlowDivergenceAreBothReported() {
        assertThatExceptionOfType(DivergenceException.class)
                .isThrownBy(() -> sgd(10).build().solve(x, y))
                .withMessageContaining("by iteration 7.");
        assertThatExceptionOfType(DivergenceException.class)
                .isThrownBy(() -> sgd(2.1).maxIterations(20).build().solve(x, y))
                .withMessageStartingWith("the run diverged: its objective went from 40.0 to 1.81e+03 by iteration 20.");
    }

    @Test
    void itRunsInsideTheCallersWorkspace() {
        try (MemoryWorkspace workspace = Nd4j.getWorkspaceManager().getAndActivateWorkspace("caller")) {
            assertSolution(sgd(1).build().solve(x.dup(), y), 5, 3, 1);
            assertThat(workspace.isScopeActive()).isTrue();
        }
    }

    @Test
    void dataThatChangesBetweenPassesIsRefused() {
        AtomicInteger readings = new AtomicInteger();
        LocalRows shifting = new LocalRows(4, row -> new double[] {row, readings.incrementAndGet()});

        assertThatIllegalArgumentException()
                .isThrownBy(() -> EncodedSolver.ridge(1).build().solve(shifting))
                .withMessageStartingWith("the data changed");
    }

    @Test
    void unusableLabelsAndSettingsAreRefused() {
        EncodedSolver logistic = EncodedSolver.logistic(1).build();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> logistic.solve(x, y))
                .withMessage("labels must be 0 or 1, but that of row 0 is 9.0");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> logistic.solve(x, Nd4j.ones(4)))
                .withMessageContaining("needs both classes");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> logistic.solve(x, Nd4j.ones(3)))
                .withMessageContaining("got shapes [4, 2] and [3]");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> sgd(1).method(Method.LBFGS).build())
                .withMessage("only ridge by gradient_descent takes an optimizer, got lbfgs");
    }

    private static EncodedSolver.Builder sgd(double learningRate) {
        return EncodedSolver.ridge(0)
                .optimizer(MxSgd.builder().learningRate(learningRate).build());
    }

    private static void assertSolution(Solution solution, double intercept, double... coefficients) {
        assertThat(solution.converged()).isTrue();
        assertThat(solution.intercept()).isCloseTo(intercept, within(1e-8));
        assertThat(solution.coefficients().toDoubleVector()).containsExactly(coefficients, within(1e-8));
    }
}
