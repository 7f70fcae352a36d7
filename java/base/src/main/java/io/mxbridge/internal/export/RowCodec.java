package io.mxbridge.internal.export;

import io.mxbridge.internal.memory.Memory;
import io.mxbridge.table.Precision;

/**
 * How rows of one length are stored. An int8 row has a scaling apart from its codes: a float32 scale and offset, by
 * which a weight is {@code code·scale + offset}.
 */
public record RowCodec(Precision precision, int dim) {
    public static final int SCALING_BYTES = 2 * Float.BYTES;

    private static final int TOP_CODE = 255;

    /** The codec of a precision, or float32's where that takes no more room. */
    public static RowCodec of(Precision wanted, int dim) {
        RowCodec codec = new RowCodec(wanted, dim);
        return codec.rowBytes() + codec.scalingBytes() < dim * Float.BYTES ? codec : new RowCodec(Precision.FP32, dim);
    }

    public static float scale(long scaling) {
        return Memory.getFloat(scaling);
    }

    public static float offset(long scaling) {
        return Memory.getFloat(scaling + Float.BYTES);
    }

    public int rowBytes() {
        return dim * (precision == Precision.FP32 ? Float.BYTES : precision == Precision.FP16 ? Short.BYTES : 1);
    }

    public int scalingBytes() {
        return precision == Precision.INT8 ? SCALING_BYTES : 0;
    }

    /**
     * Stores a row of float32 weights.
     *
     * @param key for the message
     * @throws IllegalArgumentException if a weight would not be finite
     */
    public void encode(long key, long weights, long row, long scaling) {
        float least = Float.POSITIVE_INFINITY;
        float most = Float.NEGATIVE_INFINITY;
        for (int i = 0; i < dim; i++) {
            least = Math.min(least, weight(weights, i));
            most = Math.max(most, weight(weights, i));
        }
        boolean fits = switch (precision) {
            case FP32 -> {
                Memory.copy(weights, row, rowBytes());
                yield Float.isFinite(least) && Float.isFinite(most);
            }
            case FP16 -> {
                for (int i = 0; i < dim; i++) {
                    Memory.putShort(row + (long) i * Short.BYTES, Half.of(weight(weights, i)));
                }
                yield Math.max(-least, most) < Half.OVERFLOW;
            }
            case INT8 -> quantize(weights, least, most, row, scaling);
        };
        if (!fits) {
            throw new IllegalArgumentException("key " + key + " has weights from " + least + " to " + most + ", which "
                    + ExportHeader.name(precision) + " cannot hold: export in fp32, or look for why training diverged");
        }
    }

    /** Writes a stored row's weights into an array, from {@code at} on. */
    public void decode(long row, long scaling, float[] out, int at) {
        if (precision == Precision.FP32) {
            for (int i = 0; i < dim; i++) {
                out[at + i] = weight(row, i);
            }
        } else if (precision == Precision.FP16) {
            for (int i = 0; i < dim; i++) {
                out[at + i] = Half.value(Memory.getShort(row + (long) i * Short.BYTES));
            }
        } else {
            float scale = scale(scaling);
            float offset = offset(scaling);
            for (int i = 0; i < dim; i++) {
                out[at + i] = (Memory.getByte(row + i) & TOP_CODE) * scale + offset;
            }
        }
    }

    private boolean quantize(long weights, float least, float most, long row, long scaling) {
        double range = (double) most - least;
        float scale = (float) (range / TOP_CODE);
        if ((double) scale * TOP_CODE < range) { // a subnormal scale may round far down, even to 0
            scale = Math.nextUp(scale);
        }
        double inverse = scale == 0 ? 0 : 1.0 / scale;
        for (int i = 0; i < dim; i++) {
            Memory.putByte(row + i, (int) Math.rint(((double) weight(weights, i) - least) * inverse));
        }
        Memory.putFloat(scaling, scale);
        Memory.putFloat(scaling + Float.BYTES, least);
        return Float.isFinite(TOP_CODE * scale + least);
    }

    private static float weight(long weights, int index) {
        return Memory.getFloat(weights + (long) index * Float.BYTES);
    }
}
