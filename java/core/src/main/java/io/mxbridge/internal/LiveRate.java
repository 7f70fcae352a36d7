package io.mxbridge.internal;

import java.util.function.IntToDoubleFunction;
import org.nd4j.linalg.schedule.FixedSchedule;
import org.nd4j.linalg.schedule.ISchedule;

/** A learning rate that is asked for at each step, from code that cannot be stored. Files get its last value. */
public final class LiveRate implements ISchedule {
    private static final long serialVersionUID = 1L;

    private final transient IntToDoubleFunction source;
    private volatile double last = Double.NaN;

    /** Takes a function of the number of steps taken. */
    public LiveRate(IntToDoubleFunction source) {
        this.source = source;
    }

    @Override
    public double valueAt(int iteration, int epoch) {
        double rate = Ranges.closed("learning_rate", source.applyAsDouble(iteration), 0, 10);
        last = rate;
        return rate;
    }

    /** The rate of the latest step, or of the first if there has been none. */
    public double last() {
        return Double.isNaN(last) ? valueAt(0, 0) : last;
    }

    @Override
    public LiveRate clone() {
        LiveRate copy = new LiveRate(source);
        copy.last = last;
        return copy;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof LiveRate that && source == that.source;
    }

    @Override
    public int hashCode() {
        return System.identityHashCode(source);
    }

    @Override
    public String toString() {
        return "read at each step";
    }

    private Object writeReplace() {
        return new FixedSchedule(last());
    }
}
