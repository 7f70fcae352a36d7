package io.mxbridge.spark;

import io.mxbridge.table.KeyHasher;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/** Table keys as a DataFrame column. Spark's own {@code xxhash64} has another seed, and hashes integers as bytes. */
public final class SparkKeys {
    private SparkKeys() {}

    /** The {@link KeyHasher} key of each string or integer. A null stays null, and any other value fails the job. */
    public static Column hash(Column values, String field) {
        KeyHasher hasher = KeyHasher.forField(field);
        UDF1<Object, Long> key = value -> value == null ? null : Long.valueOf(hash(hasher, value));
        return functions.udf(key, DataTypes.LongType).withName("hash_keys").apply(values);
    }

    private static long hash(KeyHasher hasher, Object value) {
        if (value instanceof String
                || value instanceof Long
                || value instanceof Integer
                || value instanceof Short
                || value instanceof Byte) {
            return hasher.hash(value.toString());
        }
        if (value instanceof byte[] text) {
            return hasher.hashUtf8(text);
        }
        throw new IllegalArgumentException("values must be strings or integers, got the "
                + value.getClass().getSimpleName() + " " + value + ": cast the column");
    }
}
