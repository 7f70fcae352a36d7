package io.mxbridge.release;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static io.mxbridge.release.Shipped.CLASSES;
import static io.mxbridge.release.Shipped.inJar;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DependenciesTest {
    private static final String MEMORY = "io.mxbridge.internal.memory";

    /** The JDK, and what nd4j-api itself brings. */
    private static final DescribedPredicate<JavaClass> ND4J = resideInAnyPackage(
            "java..",
            "jdk.incubator.vector",
            "sun.misc",
            "com.sun.management",
            "org.nd4j..",
            "org.slf4j",
            "org.bytedeco.javacpp",
            "com.sun.jna");

    private static final DescribedPredicate<JavaClass> BASE =
            resideInAnyPackage("java..", "sun.misc", "tools.jackson.core..").or(inJar("base"));

    private static final DescribedPredicate<JavaClass> CORE =
            ND4J.or(inJar("base")).or(inJar("core"));
    private static final DescribedPredicate<JavaClass> DL4J =
            CORE.or(inJar("dl4j")).or(resideInAPackage("org.deeplearning4j.."));
    private static final DescribedPredicate<JavaClass> CODING =
            CORE.or(inJar("coding")).or(resideInAPackage("org.apache.commons.math3.."));

    /**
     * The types that the engine takes, returns and throws. They are public, and so cannot leave the package of the
     * classes that call the engine. The rules treat them as a package of their own, below it.
     */
    private static final Set<String> TABLE_VALUES = Set.of(
            "table.Combiner",
            "table.DivergenceException",
            "table.Initializer",
            "table.InvalidFileException",
            "table.KeyHasher",
            "table.Metric",
            "table.Precision",
            "table.TableFullException",
            "table.TableStats");

    private static final String VALUES_LAYER = "table (values)";

    @Test
    void noPackagesFormACycle() {
        SliceAssignment byPackage = new SliceAssignment() {
            @Override
            public SliceIdentifier getIdentifierOf(JavaClass type) {
                return CLASSES.contain(type.getName()) ? SliceIdentifier.of(layer(type)) : SliceIdentifier.ignore();
            }

            @Override
            public String getDescription() {
                return "packages";
            }
        };
        slices().assignedFrom(byPackage).should().beFreeOfCycles().check(CLASSES);
    }

    @Test
    void baseIsLayered() {
        usesOnlyEarlierLayers(
                "base",
                "internal.memory",
                "internal",
                "internal.kernel",
                VALUES_LAYER,
                "internal.table.search",
                "internal.checkpoint",
                "internal.export",
                "internal.shard",
                "model.internal.cell",
                "model.internal.schema",
                "model.internal.exchange",
                "model.internal.batch");
    }

    @Test
    void coreIsLayered() {
        usesOnlyEarlierLayers(
                "core",
                "internal.memory",
                "internal",
                "internal.kernel",
                "internal.kernel.f32",
                "internal.kernel.f64",
                "optim",
                VALUES_LAYER,
                "internal.table.batch",
                "internal.table.index",
                "internal.table.rows",
                "internal.table.search",
                "internal.table.step",
                "internal.table",
                "internal.checkpoint",
                "internal.shard",
                "table",
                "model.internal.csv",
                "model.internal.cell",
                "model.internal.schema",
                "model.internal.exchange",
                "model.internal.batch",
                "model.internal",
                "model",
                "export");
    }

    @Test
    void serveIsLayered() {
        usesOnlyEarlierLayers("serve", "serve.internal", "serve.internal.model", "serve");
    }

    @Test
    void codingIsLayered() {
        usesOnlyEarlierLayers(
                "coding",
                "coding.internal",
                "coding",
                "coding.frame",
                "coding.runner",
                "coding.planner.internal",
                "coding.planner",
                "coding.gossip",
                "coding.solver.internal",
                "coding.solver");
    }

    @Test
    void dl4jIsLayered() {
        usesOnlyEarlierLayers(
                "dl4j",
                "dl4j.internal.network",
                "dl4j.internal.embedding",
                "dl4j.internal.data",
                "dl4j.internal.file",
                "dl4j");
    }

    @Test
    void sparkIsLayered() {
        usesOnlyEarlierLayers(
                "spark",
                "spark.internal.cluster",
                "spark.internal.dataframe",
                "spark.internal.scoring",
                "spark",
                "spark.training.internal.model",
                "spark.training.internal.data",
                "spark.training.internal.step",
                "spark.training",
                "spark.ml.internal.data",
                "spark.ml.internal.store",
                "spark.ml.internal.step",
                "spark.ml.internal.score",
                "spark.ml",
                "spark.internal.python");
    }

    @Test
    void noPackageHasMoreThanTwentyClasses() {
        assertThat(topLevelTypes()
                        .collect(groupingBy(JavaClass::getPackageName))
                        .values())
                .isNotEmpty()
                .allSatisfy(types -> assertThat(types).hasSizeLessThanOrEqualTo(20));
    }

    @Test
    void noTwoClassesShareAName() {
        assertThat(topLevelTypes().map(JavaClass::getSimpleName)).isNotEmpty().doesNotHaveDuplicates();
    }

    @Test
    void baseNeedsNoNd4jAndNoNativeCode() {
        mayUseOnly("base", BASE);
    }

    @Test
    void serveNeedsOnlyBase() {
        mayUseOnly("serve", BASE.or(inJar("serve")));
    }

    @Test
    void coreNeedsOnlyNd4j() {
        mayUseOnly("core", CORE);
    }

    @Test
    void dl4jKnowsNothingOfCodingOrSpark() {
        mayUseOnly("dl4j", DL4J);
    }

    @Test
    void codingKnowsNothingOfSparkOrDl4j() {
        mayUseOnly("coding", CODING);
    }

    @Test
    void theBridgeKnowsNothingOfSpark() {
        mayUseOnly("bridge", DL4J.or(CODING).or(inJar("serve")).or(inJar("bridge")));
    }

    @Test
    void nothingDependsOnTheBridge() {
        noClasses()
                .that(not(inJar("bridge")))
                .should()
                .dependOnClassesThat(inJar("bridge"))
                .check(CLASSES);
    }

    @Test
    void unsafeAndNativePointersStayInOnePackage() {
        noClasses()
                .that()
                .resideOutsideOfPackage(MEMORY)
                .should()
                .dependOnClassesThat(resideInAnyPackage(
                        "sun..", "com.sun.jna..", "org.bytedeco..", "org.nd4j.linalg.api.memory.pointers.."))
                .check(CLASSES);
    }

    /** That method refuses off the CPU, so a test that pretends to be there shows that no address is asked for. */
    @Test
    void onlyOneMethodAsksForAnArraysAddress() {
        assertThat(CLASSES.stream()
                        .flatMap(type -> type.getMethodCallsFromSelf().stream())
                        .filter(call -> call.getTargetOwner().isAssignableTo("org.nd4j.linalg.api.buffer.DataBuffer"))
                        .filter(call -> call.getName().matches("(?i).*(address|pointer|indexer|opaque).*"))
                        .map(call -> call.getOriginOwner().getSimpleName() + "."
                                + call.getOrigin().getName()))
                .containsOnly("NdArrays.address");
    }

    private static Stream<JavaClass> topLevelTypes() {
        return CLASSES.stream()
                .filter(type -> type.isTopLevelClass() && !type.getSimpleName().equals("package-info"));
    }

    private static String layer(JavaClass type) {
        String name = type.getName().replaceAll("^io\\.mxbridge\\.|\\$.*", "");
        return TABLE_VALUES.contains(name)
                ? VALUES_LAYER
                : type.getPackageName().replace("io.mxbridge.", "");
    }

    /** Takes a jar's packages from the lowest up. */
    private static void usesOnlyEarlierLayers(String module, String... layers) {
        JavaClasses types = CLASSES.that(inJar(module));
        assertThat(types).isNotEmpty();
        for (JavaClass type : types) {
            int own = height(type, List.of(layers));
            assertThat(own).as("the layer of %s", type.getName()).isNotNegative();
            assertThat(type.getDirectDependenciesFromSelf())
                    .filteredOn(use -> height(use.getTargetClass().getBaseComponentType(), List.of(layers)) > own)
                    .as("uses of a higher layer")
                    .isEmpty();
        }
    }

    private static int height(JavaClass type, List<String> layers) {
        return layers.indexOf(layer(type));
    }

    private static void mayUseOnly(String module, DescribedPredicate<JavaClass> allowed) {
        classes()
                .that(inJar(module))
                .should()
                .onlyDependOnClassesThat(DescribedPredicate.describe(
                        allowed.getDescription(),
                        type -> type.getBaseComponentType().isPrimitive() || allowed.test(type.getBaseComponentType())))
                .check(CLASSES);
    }
}
