package io.mxbridge.coding.runner;

import java.time.Duration;
import java.util.Objects;
import java.util.Optional;

/** How long a round waits, and what it does meanwhile. Immutable. */
public final class RoundPolicy {
    private static final RoundPolicy DEFAULTS = new RoundPolicy(Duration.ofMinutes(10), null, Delays.none());
    private static final Duration LONGEST = Duration.ofDays(365);

    private final Duration deadline;
    private final Duration relaunchAfter;
    private final Delays delays;

    private RoundPolicy(Duration deadline, Duration relaunchAfter, Delays delays) {
        this.deadline = deadline;
        this.relaunchAfter = relaunchAfter;
        this.delays = delays;
    }

    /** A deadline of ten minutes, no relaunch, and no injected delays. */
    public static RoundPolicy defaults() {
        return DEFAULTS;
    }

    /** Ends a round with a {@link DeadlineException} if too few have answered after this long. */
    public RoundPolicy withDeadline(Duration deadline) {
        return new RoundPolicy(checked("the deadline", deadline), relaunchAfter, delays);
    }

    /** Starts a second copy of each task that is unfinished after this long. The first copy to finish counts. */
    public RoundPolicy withRelaunchAfter(Duration wait) {
        return new RoundPolicy(deadline, checked("the wait before a relaunch", wait), delays);
    }

    /** Makes stragglers on purpose. */
    public RoundPolicy withDelays(Delays delays) {
        return new RoundPolicy(deadline, relaunchAfter, Objects.requireNonNull(delays, "delays"));
    }

    /** Setting up loads classes and data, which a deadline meant for warm rounds would not allow for. */
    RoundPolicy forSetUp() {
        Duration patience = deadline.compareTo(DEFAULTS.deadline) > 0 ? deadline : DEFAULTS.deadline;
        return new RoundPolicy(patience, relaunchAfter, Delays.none());
    }

    Duration deadline() {
        return deadline;
    }

    Optional<Duration> relaunchAfter() {
        return Optional.ofNullable(relaunchAfter);
    }

    Delays delays() {
        return delays;
    }

    private static Duration checked(String name, Duration duration) {
        if (duration.isNegative() || duration.isZero() || duration.compareTo(LONGEST) > 0) {
            throw new IllegalArgumentException(name + " must be above 0 and at most a year, got " + duration);
        }
        return duration;
    }
}
