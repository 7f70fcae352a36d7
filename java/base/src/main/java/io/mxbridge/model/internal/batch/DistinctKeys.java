package io.mxbridge.model.internal.batch;

import io.mxbridge.model.internal.schema.Schema;
import java.util.Arrays;

/** The keys of a batch, each listed once. Fields share no keys, so each is de-duplicated alone, within the cache. */
final class DistinctKeys {
    /** The first {@link #count} are in use. */
    long[] keys = {};

    int count;

    /** An open-addressed index of positions in {@link #keys}. Those of earlier fields count as empty. */
    private int[] slots = {};

    private int firstOfField;

    /** Leaves only the bias and the missing value, with room for this many keys in all and in one field. */
    void clear(int most, int mostInAField) {
        if (keys.length < most + 3) {
            keys = new long[most + 3];
        }
        if (slots.length < Integer.highestOneBit(mostInAField + 1) * 4) {
            slots = new int[Integer.highestOneBit(mostInAField + 1) * 4];
        }
        Arrays.fill(slots, Batch.BIAS);
        keys[Batch.BIAS] = Schema.BIAS;
        keys[Batch.MISSING] = Schema.MISSING;
        count = 2;
    }

    void startField() {
        firstOfField = count;
    }

    /** Lists a key that is known to be new, and returns its position. */
    int append(long key) {
        keys[count] = key;
        return count++;
    }

    /** Lists those of a field's keys that are new, and writes the position of each. */
    void add(long[] column, int size, int[] out) {
        int mask = slots.length - 1;
        int first = firstOfField;
        int next = count;
        for (int entry = 0; entry < size; entry++) {
            long key = column[entry];
            if (key == Schema.MISSING) {
                out[entry] = Batch.MISSING;
                continue;
            }
            keys[next] = key; // an empty slot leads here, so that new and repeated keys take one path
            int slot = (int) key & mask; // keys are hashes already
            int position = positionAt(slot, first, next);
            while (keys[position] != key) {
                slot = (slot + 1) & mask;
                position = positionAt(slot, first, next);
            }
            slots[slot] = position;
            out[entry] = position;
            next = Math.max(next, position + 1);
        }
        count = next;
    }

    /** The position in a slot, or {@code next} if that is before {@code first}. A branch could not be predicted. */
    private int positionAt(int slot, int first, int next) {
        return first + Math.min((slots[slot] - first) & Integer.MAX_VALUE, next - first);
    }
}
