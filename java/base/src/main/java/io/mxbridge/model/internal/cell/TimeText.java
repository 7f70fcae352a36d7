package io.mxbridge.model.internal.cell;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Month;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The one text of a time: {@code 2024-05-01 03:04:05.6}, or the date alone at midnight; {@code 03:04:05}; and
 * {@code 2 days 03:04:05} for a duration. A time with a zone is written as it is in UTC, and without the zone.
 */
final class TimeText {
    private static final String CLOCK =
            "(?<hour>\\d\\d?):(?<minute>\\d\\d)(:(?<second>\\d\\d)(\\.(?<fraction>\\d{1,9}))?)?";
    private static final String ZONE = " ?(Z|UTC|(?<offset>[+-]\\d\\d(:?\\d\\d){0,2}))(\\[[^\\]]++])?";
    private static final String TIME = "([T ]" + CLOCK + "(" + ZONE + ")?)?";

    /** 01/05/2024 is not among them, as it may be either of two days. */
    private static final List<Pattern> DATES = List.of(
            Pattern.compile("(?<year>\\d{4})([-/])(?<month>\\d\\d?)\\2(?<day>\\d\\d?)" + TIME),
            Pattern.compile("(?<day>\\d\\d?)\\.(?<month>\\d\\d?)\\.(?<year>\\d{4})" + TIME),
            Pattern.compile("(?<day>\\d\\d?)([ -])(?<month>\\p{Alpha}{3,9})\\2(?<year>\\d{4})" + TIME),
            Pattern.compile("(?<month>\\p{Alpha}{3,9}) (?<day>\\d\\d?), (?<year>\\d{4})"));

    private static final Pattern TIME_OF_DAY = Pattern.compile("(?=\\d\\d:)" + CLOCK);
    private static final Pattern DURATION = Pattern.compile("(?<days>-?\\d{1,9}) days?,? \\+?" + CLOCK);
    private static final long SECONDS_IN_A_DAY = Duration.ofDays(1).toSeconds();

    private TimeText() {}

    /** Returns the one text of the time that this text writes, or null if it writes none. */
    static String respelt(String text) {
        try {
            Matcher parts = TIME_OF_DAY.matcher(text);
            if (parts.matches()) {
                return DateTimeFormatter.ISO_LOCAL_TIME.format(clock(parts));
            }
            if (parts.usePattern(DURATION).matches()) {
                return joined(Long.parseLong(parts.group("days")) + " days", clock(parts));
            }
            for (Pattern form : DATES) {
                if (parts.usePattern(form).matches()) {
                    return moment(parts, text.contains(":"));
                }
            }
            return null;
        } catch (DateTimeException noSuchTime) {
            return null;
        }
    }

    static String of(Duration duration) {
        long seconds = duration.getSeconds();
        LocalTime rest = LocalTime.ofSecondOfDay(Math.floorMod(seconds, SECONDS_IN_A_DAY));
        return joined(Math.floorDiv(seconds, SECONDS_IN_A_DAY) + " days", rest.withNano(duration.getNano()));
    }

    private static String moment(Matcher parts, boolean hasClock) {
        LocalDate date = LocalDate.of(number(parts, "year"), month(parts.group("month")), number(parts, "day"));
        if (!hasClock) {
            return date.toString();
        }
        String offset = parts.group("offset");
        LocalDateTime moment = date.atTime(clock(parts))
                .minusSeconds(offset == null ? 0 : ZoneOffset.of(offset).getTotalSeconds());
        return joined(moment.toLocalDate().toString(), moment.toLocalTime());
    }

    private static String joined(String day, LocalTime time) {
        return time.equals(LocalTime.MIDNIGHT) ? day : day + " " + DateTimeFormatter.ISO_LOCAL_TIME.format(time);
    }

    private static LocalTime clock(Matcher parts) {
        String fraction = parts.group("fraction");
        int nanos = fraction == null ? 0 : Integer.parseInt((fraction + "00000000").substring(0, 9));
        return LocalTime.of(number(parts, "hour"), number(parts, "minute"), number(parts, "second"), nanos);
    }

    /** Returns 0, which is no month, for a word that names none in English. */
    private static int month(String text) {
        if (Character.isDigit(text.charAt(0))) {
            return Integer.parseInt(text);
        }
        for (Month month : Month.values()) {
            if (month.name().startsWith(text.toUpperCase(Locale.ROOT))) {
                return month.getValue();
            }
        }
        return 0;
    }

    private static int number(Matcher parts, String name) {
        return parts.group(name) == null ? 0 : Integer.parseInt(parts.group(name));
    }
}
