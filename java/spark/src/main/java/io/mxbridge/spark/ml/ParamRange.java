package io.mxbridge.spark.ml;

import java.io.Serializable;
import scala.Function1;

/** Checks a numeric param. Spark's own check would not say what is allowed. */
record ParamRange(String name, long low, long high) implements Function1<Object, Object>, Serializable {
    @Override
    public Object apply(Object value) {
        if (!(value instanceof Number number && number.doubleValue() >= low && number.doubleValue() <= high)) {
            throw new IllegalArgumentException(name + " must be in [" + low + ", " + high + "], got " + value);
        }
        return true;
    }
}
