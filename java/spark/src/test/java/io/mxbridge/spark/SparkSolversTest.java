package io.mxbridge.spark;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.coding.runner.Delays;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.coding.solver.EncodedSolver;
import io.mxbridge.coding.solver.Solution;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

class SparkSolversTest {
    private final Dataset<Row> data =
            LocalCluster.session().range(0, 1200, 1, 2).selectExpr("id % 7 a", "id % 5 b");

    /** With no noise and no penalty, every worker's encoded rows have the same solution. */
    @Test
    void anExactLinearLawIsRecoveredWithAWorkerDead() {
        EncodedSolver solver = EncodedSolver.ridge(0)
                .workers(4)
                .k(3)
                .tolerance(1e-4)
                .policy(RoundPolicy.defaults().withDelays(Delays.of(Delays.DEAD, 1)))
                .build();

        Solution solution = SparkSolvers.solve(solver, data, expr("array(a, b)"), expr("2 * a - 3 * b + 4"));

        assertThat(solution.coefficients().toDoubleVector()).containsExactly(new double[] {2, -3}, within(1e-4));
        assertThat(solution.intercept()).isCloseTo(4, within(1e-3));
        assertThat(solution.history())
                .flatExtracting(Solution.Iteration::responders)
                .containsOnly(0, 2, 3);
    }

    @Test
    void featuresThatAreNoArrayAreRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> SparkSolvers.solve(EncodedSolver.ridge(1).build(), data, col("a"), col("b")))
                .withMessageStartingWith("features must be an array of numbers, got bigint");
    }
}
