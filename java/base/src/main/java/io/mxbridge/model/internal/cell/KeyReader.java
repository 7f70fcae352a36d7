package io.mxbridge.model.internal.cell;

import static io.mxbridge.internal.memory.Memory.getByte;

import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Scratch;
import io.mxbridge.table.KeyHasher;
import java.io.Serializable;

/**
 * Turns a categorical field's values into keys. Text that its {@link Spelling} surely leaves alone is hashed where it
 * lies, and any other goes through it.
 */
public final class KeyReader implements Serializable {
    /** The key of a missing value. */
    public static final long MISSING = 0;

    private static final long serialVersionUID = 1L;
    private static final long HIGH_BITS = 0x8080808080808080L;
    private static final long ZEROS = 0x3030303030303030L;
    private static final int LOWER_CASE = 0x20202020;
    private static final int TRUE = 't' | 'r' << 8 | 'u' << 16 | 'e' << 24;
    private static final int FALS = 'f' | 'a' << 8 | 'l' << 16 | 's' << 24;
    private static final int UUID_LENGTH = 36;
    private static final int LONGEST_INTEGER = 20;
    private static final int LONGEST_SHORTCUT = 1 << 10;
    /** Below this, a whole double's shortest decimal is all its digits. */
    private static final double EXACT_WHOLE = 1e15;

    private final String name;
    private final KeyHasher hasher;
    private final Spelling spelling;

    public KeyReader(String name, Spelling spelling) {
        this.name = name;
        this.hasher = KeyHasher.forField(Spelling.ofName(name));
        this.spelling = spelling;
    }

    /** The key of a value. */
    public long key(Object value) {
        if (value instanceof String text && text.length() <= LONGEST_SHORTCUT) {
            long from = Scratch.address();
            if (Scratch.putAscii(text, from) && isLeftAlone(from, from + text.length())) {
                return hasher.hashAt(from, text.length());
            }
        } else if (value instanceof Long || value instanceof Integer) {
            return integerKey(((Number) value).longValue());
        } else if (value instanceof Double number && Math.abs(number) < EXACT_WHOLE && number == Math.rint(number)) {
            return integerKey(number.longValue());
        }
        return spelt(value);
    }

    /** The key of an integer, whose digits every spelling leaves alone. It makes no string of them. */
    public long integerKey(long value) {
        long end = Scratch.address() + LONGEST_INTEGER;
        long at = end;
        long rest = -Math.abs(value); // negative, as the least long has no positive
        do {
            Memory.putByte(--at, '0' - (int) (rest % 10));
            rest /= 10;
        } while (rest != 0);
        if (value < 0) {
            Memory.putByte(--at, '-');
        }
        return hasher.hashAt(at, end - at);
    }

    /** The field's own key: that of the empty text, which no value has. */
    public long fieldKey() {
        return hasher.hash("");
    }

    /** Writes the key of each row in {@code [from, to)} at {@code out + row·stride}. */
    public void write(Column column, int from, int to, Memo memo, long out, long stride) {
        if (column.kind() == Column.Kind.LIST) {
            throw new CellException(
                    from, "column " + Spelling.quoted(name) + " holds lists, where the model takes one value");
        }
        boolean text = column.kind() == Column.Kind.TEXT && spelling != Spelling.NUMBER;
        for (int row = from; row < to; row++) {
            row = text ? writeWords(column, row, to, out, stride) : row;
            if (row < to) {
                Memory.putLong(out + row * stride, column.isNull(row) ? MISSING : keyOfAny(column, row, text, memo));
            }
        }
    }

    private long spelt(Object value) {
        try {
            String text = spelling.of(value);
            return text == null ? MISSING : hasher.hash(text);
        } catch (IllegalArgumentException refusal) {
            throw new IllegalArgumentException("in column " + Spelling.quoted(name) + ", " + refusal.getMessage());
        }
    }

    /** Stops at the first row that is no word, and returns it. Most values are ids, and a loop with no calls is fast. */
    private int writeWords(Column column, int from, int to, long out, long stride) {
        long data = column.data();
        long size = column.size();
        long gap = column.gap();
        long step = column.step() * Integer.BYTES;
        long bounds = column.bounds() + column.first() * Integer.BYTES + from * step;
        KeyHasher hasher = this.hasher;
        for (int row = from; row < to; row++, bounds += step) {
            long start = Memory.getInt(bounds) + gap;
            long end = Memory.getInt(bounds + Integer.BYTES);
            if ((start | end - start | size - end) < 0 || column.isNull(row) || !isWord(data + start, data + end)) {
                return row;
            }
            Memory.putLong(out + row * stride, hasher.hashAt(data + start, end - start));
        }
        return to;
    }

    private long keyOfAny(Column column, int row, boolean text, Memo memo) {
        long from = column.start(row);
        long to = column.end(row, from);
        if (from == to) {
            return MISSING;
        }
        long hash = hasher.hashAt(from, to - from);
        boolean digits = column.kind() == Column.Kind.TEXT || column.kind() == Column.Kind.NUMBER;
        return (digits && isInteger(from, to)) || (text && (isPhrase(from, to) || isLowerCaseUuid(from, to)))
                ? hash
                : memo.cell(hash, column, row, this::spelt);
    }

    private boolean isLeftAlone(long from, long to) {
        boolean text = spelling != Spelling.NUMBER;
        return from < to
                && ((text && (isWord(from, to) || isPhrase(from, to) || isLowerCaseUuid(from, to)))
                        || isInteger(from, to));
    }

    /** ASCII from "0" up, so with no space, point, dash or slash, and neither a boolean nor a time of day. */
    private static boolean isWord(long from, long to) {
        long length = to - from;
        if (length < Integer.BYTES) {
            return length > 0 && getByte(from) >= '0' && getByte(from + length / 2) >= '0' && getByte(to - 1) >= '0';
        }
        long outside;
        if (length < Long.BYTES) {
            outside = outsideWord((long) Memory.getInt(from) << 32 | Memory.getInt(to - Integer.BYTES) & 0xFFFFFFFFL);
        } else {
            outside = outsideWord(Memory.getLong(from)) | outsideWord(Memory.getLong(to - Long.BYTES));
            for (long at = from + Long.BYTES; at < to - Long.BYTES; at += Long.BYTES) {
                outside |= outsideWord(Memory.getLong(at));
            }
        }
        return outside == 0 && getByte(from + 2) != ':' && !mayBeBoolean(from, length);
    }

    /** Not zero if any of eight bytes is below "0", whose subtraction then borrows, or is not ASCII. */
    private static long outsideWord(long bytes) {
        return (bytes - ZEROS | bytes) & HIGH_BITS;
    }

    private static boolean mayBeBoolean(long from, long length) {
        if (length != 4 && length != 5) {
            return false;
        }
        int head = Memory.getInt(from) | LOWER_CASE;
        return head == TRUE || head == FALS;
    }

    private static boolean isInteger(long from, long to) {
        long first = getByte(from) == '-' ? from + 1 : from;
        return to > first
                && to - first < NumberText.LONGEST
                && getByte(first) != '0'
                && !hasOutside(first, to, '0', '9');
    }

    /** Trimmed ASCII that begins with a letter, and is not as long as a UUID, a boolean, or "May 1, 2024". */
    private static boolean isPhrase(long from, long to) {
        long length = to - from;
        return getByte(from) >= 'A'
                && getByte(to - 1) > ' '
                && length != UUID_LENGTH
                && !mayBeBoolean(from, length)
                && (length < 6 || getByte(to - 6) != ',')
                && !hasOutside(from, to, 0, Byte.MAX_VALUE);
    }

    private static boolean isLowerCaseUuid(long from, long to) {
        boolean matches = to - from == UUID_LENGTH;
        for (int at = 0; matches && at < UUID_LENGTH; at++) {
            int each = getByte(from + at);
            matches = at == 8 || at == 13 || at == 18 || at == 23
                    ? each == '-'
                    : (each >= '0' & each <= '9') | (each >= 'a' & each <= 'f');
        }
        return matches;
    }

    private static boolean hasOutside(long from, long to, int least, int most) {
        for (long at = from; at < to; at++) {
            if (getByte(at) < least || getByte(at) > most) {
                return true;
            }
        }
        return false;
    }
}
