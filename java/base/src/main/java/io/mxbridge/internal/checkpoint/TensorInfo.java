package io.mxbridge.internal.checkpoint;

import java.util.List;

/** A tensor's name, safetensors type and shape. Its first axis runs over keys. */
public record TensorInfo(String name, Type type, List<Long> shape) {
    public enum Type {
        I64(Long.BYTES),
        I32(Integer.BYTES),
        F32(Float.BYTES),
        F16(Short.BYTES),
        I8(1),
        U8(1);

        public final int bytes;

        Type(int bytes) {
            this.bytes = bytes;
        }
    }

    public long bytesPerKey() {
        return type.bytes * (shape.size() == 1 ? 1 : shape.get(1));
    }

    public long bytes() {
        return Math.multiplyExact(shape.get(0), bytesPerKey());
    }
}
