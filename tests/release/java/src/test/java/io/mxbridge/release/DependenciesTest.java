package io.mxbridge.release;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static io.mxbridge.release.Shipped.CLASSES;
import static io.mxbridge.release.Shipped.inJar;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import org.junit.jupiter.api.Test;

class DependenciesTest {
    private static final String MEMORY = "io.mxbridge.internal.memory";

    /** The JDK, and what nd4j-api itself brings. */
    private static final DescribedPredicate<JavaClass> ND4J = resideInAnyPackage(
            "java..",
            "jdk.incubator.vector",
            "sun.misc",
            "org.nd4j..",
            "org.slf4j",
            "org.bytedeco.javacpp",
            "com.sun.jna");

    private static final DescribedPredicate<JavaClass> CORE = ND4J.or(inJar("core"));
    private static final DescribedPredicate<JavaClass> DL4J =
            CORE.or(inJar("dl4j")).or(resideInAPackage("org.deeplearning4j.."));
    private static final DescribedPredicate<JavaClass> CODING =
            CORE.or(inJar("coding")).or(resideInAPackage("org.apache.commons.math3.."));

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
        mayUseOnly("bridge", DL4J.or(CODING).or(inJar("bridge")));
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
