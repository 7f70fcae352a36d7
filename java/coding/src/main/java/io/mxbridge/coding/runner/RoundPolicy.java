package io.mxbridge.coding.runner;

import java.time.Duration;
import java.util.Objects;
import java.util.Optional;

/** How long a round waits, and what it does meanwhile. Immutable. */
public final class RoundPolicy {
    private static final RoundPolicy DEFAULTS = new RoundPolicy(Duration.ofMinutes(10), null, false, Delays.none());
    private static final Duration LONGEST = Duration.ofDays(365);

    private final Duration deadline;
    private final Duration relaunchAfter;
    private final boolean cancelOnRelaunch;
    private final Delays delays;

    private RoundPolicy(Duration deadline, Duration relaunchAfter, boolean cancelOnRelaunch, Delays delays) {
        this.deadline = deadline;
        this.relaunchAfter = relaunchAfter;
        this.cancelOnRelaunch = cancelOnRelaunch;
        this.delays = delays;
    }

    /** A deadline of ten minutes, no relaunch, and no injected delays. */
    public static RoundPolicy defaults() {
        return DEFAULTS;
    }

    /** Ends a round with a {@link DeadlineException} if too few have answered after this long. */
    public RoundPolicy withDeadline(Duration deadline) {
        return new RoundPolicy(checked("the deadline", deadline), relaunchAfter, cancelOnRelaunch, delays);
    }

    /** Starts a second copy of each task that is unfinished after this long. The first to finish stops the other. */
    public RoundPolicy withRelaunchAfter(Duration wait) {
        return new RoundPolicy(deadline, checked("the wait before a relaunch", wait), cancelOnRelaunch, delays);
    }

    /** Whether a relaunch cancels the first copy, and so needs no spare slot. By default both run. */
    public RoundPolicy withCancelOnRelaunch(boolean cancel) {
        return new RoundPolicy(deadline, relaunchAfter, cancel, delays);
    }

    /** Makes stragglers on purpose. */
    public RoundPolicy withDelays(Delays delays) {
        return new RoundPolicy(deadline, relaunchAfter, cancelOnRelaunch, Objects.requireNonNull(delays, "delays"));
    }

    /** Setting up loads classes and data, which a deadline or a cancelling meant for warm rounds would cut short. */
    RoundPolicy forSetUp() {
        Duration patience = deadline.compareTo(DEFAULTS.deadline) > 0 ? deadline : DEFAULTS.deadline;
        return new RoundPolicy(patience, relaunchAfter, false, Delays.none());
    }

    /** Only the deadline. */
    RoundPolicy bare() {
        return DEFAULTS.withDeadline(deadline);
    }

    Duration deadline() {
        return deadline;
    }

    /** How long a task may take before it is started again, if it ever is. */
    public Optional<Duration> relaunchAfter() {
        return Optional.ofNullable(relaunchAfter);
    }

    /** Whether a relaunch cancels the first copy. */
    public boolean cancelsOnRelaunch() {
        return cancelOnRelaunch;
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
