package io.mxbridge.release;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaConstructor;
import com.tngtech.archunit.core.domain.JavaField;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.domain.JavaTypeVariable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Compares the public API with its record. {@code make surface} records additions, and never drops a line. */
class SurfaceTest {
    private static final String INTERNAL = "io.mxbridge.internal.Internal";
    private static final Path RECORD = Path.of(System.getProperty("surface"));
    private static final List<JavaModifier> PROMISED =
            List.of(JavaModifier.PROTECTED, JavaModifier.STATIC, JavaModifier.ABSTRACT, JavaModifier.FINAL);

    private final List<String> surface = Shipped.CLASSES.stream()
            .filter(SurfaceTest::isApi)
            .flatMap(type -> Stream.concat(
                    Stream.of(describe(type)),
                    type.getMembers().stream().filter(SurfaceTest::isApi).map(SurfaceTest::describe)))
            .sorted()
            .toList();

    @Test
    void thePublicSurfaceIsAsRecorded() throws IOException {
        List<String> recorded = Files.readAllLines(RECORD);
        assertThat(without(recorded, surface))
                .as("gone or changed, which breaks users")
                .isEmpty();
        if (Boolean.getBoolean("record")) {
            Files.write(RECORD, surface);
        } else {
            assertThat(without(surface, recorded))
                    .as("new: hide these, or record them with `make surface`")
                    .isEmpty();
        }
    }

    @Test
    void noPublicSignatureNamesAnInternalType() {
        assertThat(surface.stream().filter(line -> line.contains("internal."))).isEmpty();
    }

    private static List<String> without(List<String> lines, List<String> others) {
        return lines.stream().filter(line -> !others.contains(line)).toList();
    }

    private static boolean isApi(JavaClass type) {
        return isVisible(type.getModifiers())
                && !type.isAnnotatedWith(INTERNAL)
                && !type.getPackageName().matches("io\\.mxbridge\\.bridge(\\..*)?|.*\\.internal(\\..*)?")
                && type.getEnclosingClass().map(SurfaceTest::isApi).orElse(true);
    }

    private static boolean isApi(JavaMember member) {
        return isVisible(member.getModifiers()) && !member.isAnnotatedWith(INTERNAL);
    }

    private static boolean isVisible(Set<JavaModifier> modifiers) {
        return (modifiers.contains(JavaModifier.PUBLIC) || modifiers.contains(JavaModifier.PROTECTED))
                && !modifiers.contains(JavaModifier.SYNTHETIC);
    }

    private static String describe(JavaClass type) {
        List<JavaType> parents = Stream.concat(type.getSuperclass().stream(), type.getInterfaces().stream())
                .filter(parent -> !parent.getName().equals("java.lang.Object"))
                .toList();
        return shortened(type.getName() + " : " + modifiers(type.getModifiers())
                + (type.isInterface() ? "interface" : "class") + variables(type.getTypeParameters())
                + (parents.isEmpty() ? "" : " is " + names(parents)));
    }

    private static String describe(JavaMember member) {
        String owner = member.getOwner().getName() + " ";
        String promised = " : " + modifiers(member.getModifiers());
        if (member instanceof JavaField field) {
            return shortened(owner + field.getName() + promised + name(field.getType()));
        }
        JavaCodeUnit code = (JavaCodeUnit) member;
        List<JavaClass> thrown = code.getExceptionTypes();
        return shortened(owner + (code instanceof JavaConstructor ? "new" : code.getName())
                + variables(code.getTypeParameters()) + "(" + names(code.getParameterTypes()) + ")" + promised
                + name(code.getReturnType()) + (thrown.isEmpty() ? "" : " throws " + names(thrown)));
    }

    private static String modifiers(Set<JavaModifier> modifiers) {
        return PROMISED.stream()
                .filter(modifiers::contains)
                .map(modifier -> modifier.name().toLowerCase(Locale.ROOT) + " ")
                .collect(Collectors.joining());
    }

    private static String variables(List<? extends JavaTypeVariable<?>> variables) {
        return variables.isEmpty()
                ? ""
                : variables.stream()
                        .map(variable -> variable.getName() + " extends " + names(variable.getUpperBounds()))
                        .collect(Collectors.joining(", ", "<", ">"));
    }

    private static String names(Collection<? extends JavaType> types) {
        return types.stream().map(SurfaceTest::name).collect(Collectors.joining(", "));
    }

    private static String name(JavaType type) {
        return type instanceof JavaClass raw && raw.isArray() ? name(raw.getComponentType()) + "[]" : type.getName();
    }

    private static String shortened(String line) {
        return line.replaceAll("io\\.mxbridge\\.|java\\.lang\\.| extends java\\.lang\\.Object", "");
    }
}
