package io.mxbridge.spark.training.internal.step;

import io.mxbridge.coding.planner.Candidate;
import io.mxbridge.coding.planner.internal.CodeRecipe;
import io.mxbridge.coding.planner.internal.Relaunch;
import io.mxbridge.spark.training.internal.data.DataFingerprint;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The line in a checkpoint that says where training stood. Its text is a stored format. Version 2 is for a run that
 * chose its own code, and adds that choice.
 *
 * @param step the next step of the plan
 * @param origin the model's own step count when the plan began
 * @param schedule what decides the batches, which must be the same on resuming
 */
public record Progress(long step, long origin, String schedule) {
    private static final Pattern LINE = Pattern.compile(
            "version=[12] step=(?<step>\\d{1,18}) origin=(?<origin>\\d{1,18}) (?:code=(?<code>wait_all|fractional|cyclic) "
                    + "workers=(?<workers>\\d{1,4}) stragglers=(?<stragglers>\\d{1,4}) speeds=(?<speeds>\\S+) "
                    + "relaunch=(?<relaunch>\\S+) cancel=(?<cancel>true|false) seconds=(?<seconds>\\S+) cost=(?<cost>\\S+) )?"
                    + "(?<schedule>examples=\\d+ parts=(?<parts>\\d{1,9}) .*)");
    private static final String EQUAL = "equal";

    public static Progress start(long origin, DataFingerprint data, int batchSize, boolean shuffle, long seed) {
        return new Progress(
                0,
                origin,
                "examples=" + data.examples() + " parts=" + data.parts().length + " batch=" + batchSize + " shuffle="
                        + shuffle + " seed=" + seed + " data=" + Long.toHexString(data.whole()));
    }

    public Progress next() {
        return new Progress(step + 1, origin, schedule);
    }

    /** @param choice what the run chose, if its plan left the code open */
    public String line(Optional<Candidate> choice) {
        String position = " step=" + step + " origin=" + origin + " ";
        return choice.map(chosen -> "version=2" + position + text(chosen)).orElse("version=1" + position) + schedule;
    }

    /** What the run that wrote a line chose, if it did. */
    public static Optional<Candidate> choiceIn(String line) {
        Matcher saved = LINE.matcher(line);
        if (!saved.matches() || saved.group("code") == null) {
            return Optional.empty();
        }
        String speeds = saved.group("speeds");
        CodeRecipe code = CodeRecipe.flat(
                CodeRecipe.Scheme.valueOf(saved.group("code").toUpperCase(Locale.ROOT)),
                Integer.parseInt(saved.group("workers")),
                Integer.parseInt(saved.group("stragglers")),
                speeds.equals(EQUAL)
                        ? null
                        : Arrays.stream(speeds.split(","))
                                .mapToDouble(Double::parseDouble)
                                .toArray(),
                Integer.parseInt(saved.group("parts")));
        return Optional.of(new Candidate(
                code,
                new Relaunch(Double.parseDouble(saved.group("relaunch")), Boolean.parseBoolean(saved.group("cancel"))),
                Double.parseDouble(saved.group("seconds")),
                Double.parseDouble(saved.group("cost"))));
    }

    private static String text(Candidate choice) {
        CodeRecipe code = choice.recipe();
        String speeds = code.speeds() == null
                ? EQUAL
                : Arrays.stream(code.speeds()).mapToObj(Double::toString).collect(Collectors.joining(","));
        return "code=%s workers=%s stragglers=%s speeds=%s relaunch=%s cancel=%s seconds=%s cost=%s "
                .formatted(
                        code.scheme(),
                        code.workers(),
                        code.stragglers(),
                        speeds,
                        choice.relaunch().after(),
                        choice.relaunch().cancels(),
                        choice.seconds(),
                        choice.cost());
    }

    /** The progress in a checkpoint's line, provided that it is of the same schedule as this one, and not past its end. */
    public Progress resume(String line, Path file, long totalSteps) {
        Matcher saved = LINE.matcher(line);
        if (!saved.matches()) {
            throw new IllegalArgumentException(
                    file + " is not a checkpoint that this release's coded training wrote: choose another path");
        }
        if (!saved.group("schedule").equals(schedule)) {
            throw new IllegalArgumentException(file + " is the checkpoint of a run with [" + saved.group("schedule")
                    + "], but this one has [" + schedule + "]: restore those, or choose another path");
        }
        long taken = Long.parseLong(saved.group("step"));
        if (taken > totalSteps) {
            throw new IllegalArgumentException(file + " is the checkpoint of a run that has taken " + taken
                    + " steps, but this plan has only " + totalSteps + ": raise the epochs, or choose another path");
        }
        return new Progress(taken, Long.parseLong(saved.group("origin")), schedule);
    }
}
