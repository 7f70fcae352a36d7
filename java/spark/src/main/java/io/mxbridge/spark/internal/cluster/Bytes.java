package io.mxbridge.spark.internal.cluster;

import java.io.Serializable;
import java.nio.ByteBuffer;
import org.apache.commons.io.output.ByteArrayOutputStream;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.Partitioner;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaPairRDD;
import scala.Tuple2;
import scala.reflect.ClassTag;

/**
 * Values as arrays of bytes, and the shuffle of such arrays. Spark copies those as they are and knows their size, under
 * any serializer. A stream of Java objects would also hold on to the last hundred that it carried.
 */
public final class Bytes {
    private static final int PLACE_BITS = 42;

    private Bytes() {}

    public static byte[] of(Serializable value) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(); // unlike the JDK's, it grows without copying
        SerializationUtils.serialize(value, bytes);
        return bytes.toByteArray();
    }

    public static <T> T read(byte[] bytes, Class<T> type) {
        Object value = SparkEnv.get()
                .closureSerializer()
                .newInstance()
                .deserialize(ByteBuffer.wrap(bytes), Bytes.class.getClassLoader(), ClassTag.apply(Object.class));
        return type.cast(value);
    }

    /** Addresses bytes to one of up to 2^21 partitions, and to a place below 2^42 in it. */
    public static Tuple2<Long, byte[]> to(int partition, long place, byte[] bytes) {
        return new Tuple2<>((long) partition << PLACE_BITS | place, bytes);
    }

    /** The place that bytes were addressed to. */
    public static long place(Tuple2<Long, byte[]> addressed) {
        return addressed._1() & (1L << PLACE_BITS) - 1;
    }

    /** Delivers what {@link #to} addressed, in the order of the places. */
    public static JavaPairRDD<Long, byte[]> shuffle(JavaPairRDD<Long, byte[]> addressed, int partitions) {
        return JavaPairRDD.fromRDD(addressed.rdd(), ClassTag.<Long>apply(long.class), ClassTag.apply(byte[].class))
                .repartitionAndSortWithinPartitions(new ByAddress(partitions));
    }

    private static final class ByAddress extends Partitioner {
        private static final long serialVersionUID = 1L;

        private final int partitions;

        ByAddress(int partitions) {
            this.partitions = partitions;
        }

        @Override
        public int numPartitions() {
            return partitions;
        }

        @Override
        public int getPartition(Object address) {
            return (int) ((Long) address >>> PLACE_BITS);
        }
    }
}
