import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Scanner;
import javax.tools.ToolProvider;

/** Compiles and runs each source file that standard input names. Its folder must be on the class path. */
final class JavaSnippets {
    private JavaSnippets() {}

    public static void main(String[] args) {
        PrintStream verdicts = System.out;
        System.setOut(System.err);
        Scanner sources = new Scanner(System.in);
        while (sources.hasNextLine()) {
            verdicts.println(succeeds(Path.of(sources.nextLine())) ? "succeeded" : "failed");
        }
        System.exit(0); // Spark's threads would keep the JVM alive
    }

    private static boolean succeeds(Path source) {
        String[] options = {"-proc:none", "-encoding", "UTF-8", source.toString()};
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, options) != 0) {
            return false;
        }
        try {
            Class<?> program = Class.forName(source.getFileName().toString().replace(".java", ""));
            program.getMethod("main", String[].class).invoke(null, (Object) new String[0]);
            return true;
        } catch (ReflectiveOperationException e) {
            e.printStackTrace();
            return false;
        }
    }
}
