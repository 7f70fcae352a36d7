package io.mxbridge.release;

import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;

/** The classes of all our jars, read as bytecode. */
final class Shipped {
    static final JavaClasses CLASSES = read();

    private Shipped() {}

    static DescribedPredicate<JavaClass> inJar(String module) {
        return DescribedPredicate.describe(
                "are in mxbridge-" + module,
                type -> type.getSource()
                        .filter(source -> source.getUri().toString().matches(".*/mxbridge-" + module + "-[^/]*!/.*"))
                        .isPresent());
    }

    private static JavaClasses read() {
        ArchConfiguration.get().setResolveMissingDependenciesFromClassPath(false);
        return new ClassFileImporter()
                .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
                .importPackages("io.mxbridge");
    }
}
