package io.kerf.contract.wire;

import io.kerf.api.Names;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Checks of single fields. Each returns what it has passed. */
public final class Fields {
    private static final int MAX_PROSE = 1024;
    private static final int MAX_QUOTE = 80;
    private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");
    private static final Pattern UUID = Pattern.compile("[!-~]{1,64}");

    private static final int MAX_LABELS = 512;
    private static final int MAX_DOMAIN = 253;
    private static final String WORD = "[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?";
    private static final String DNS_LABEL = "[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?";
    private static final Pattern LABEL_VALUE = Pattern.compile("(" + WORD + ")?");
    private static final Pattern QUALIFIED =
            Pattern.compile("(?=[^/]{1,%d}/)%2$s(\\.%2$s)*/%3$s".formatted(MAX_DOMAIN, DNS_LABEL, WORD));
    private static final Pattern RESERVED =
            Pattern.compile("(^|\\.)(kubernetes\\.io|k8s\\.io|" + Pattern.quote(Names.DRIVER) + ")/");

    private Fields() {}

    /** A label's key or a resource's name that is a vendor's to give. */
    public static String vendorName(String field, String text) {
        require(
                !RESERVED.matcher(qualified(field, text)).find(),
                "%s %s is in a domain of Kubernetes or Kerf".formatted(field, quote(text)));
        return text;
    }

    public static String qualified(String field, String text) {
        return matching(field, text, QUALIFIED, "a domain, a slash and a name of at most 63 characters");
    }

    static String labelValue(String field, String text) {
        return matching(field, text, LABEL_VALUE, "a label value");
    }

    static Map<String, String> labels(Map<String, String> labels) {
        for (Map.Entry<String, String> label : atMost("labels", labels.entrySet(), MAX_LABELS)) {
            labelValue("label " + qualified("a key of labels", label.getKey()), label.getValue());
        }
        return Map.copyOf(labels);
    }

    /** Text for people is cut and cleaned rather than refused: a fault that is badly worded is still a fault. */
    public static String prose(String text) {
        return CONTROL.matcher(cut(text, MAX_PROSE)).replaceAll(" ");
    }

    public static String uuid(String field, String text) {
        return matching(field, text, UUID, "1 to 64 ASCII characters without spaces");
    }

    static String name(String field, String text, int limit) {
        require(length(text) <= limit, "%s has %d characters, and may have %d".formatted(field, length(text), limit));
        require(!CONTROL.matcher(text).find(), "%s %s holds a control character".formatted(field, quote(text)));
        return text;
    }

    static String matching(String field, String text, Pattern pattern, String expected) {
        require(pattern.matcher(text).matches(), "%s %s must be %s".formatted(field, quote(text), expected));
        return text;
    }

    static long within(String field, long unsigned, long least, long most) {
        require(
                unsigned >= least && unsigned <= most,
                "%s is %s, and must be %d to %d".formatted(field, Long.toUnsignedString(unsigned), least, most));
        return unsigned;
    }

    static int within(String field, int unsigned, int least, int most) {
        return (int) within(field, Integer.toUnsignedLong(unsigned), least, most);
    }

    static <C extends Collection<?>> C atMost(String field, C items, int limit) {
        require(items.size() <= limit, "%s has %d entries, and may have %d".formatted(field, items.size(), limit));
        return items;
    }

    static <C extends Collection<?>> C distinct(String field, C items) {
        require(Set.copyOf(items).size() == items.size(), field + " has an entry twice");
        return items;
    }

    static void require(boolean rule, String breach) {
        if (!rule) {
            throw new IllegalArgumentException(breach);
        }
    }

    static String quote(String text) {
        return '"' + prose(cut(text, MAX_QUOTE)) + '"';
    }

    private static String cut(String text, int limit) {
        return length(text) <= limit ? text : text.substring(0, text.offsetByCodePoints(0, limit - 3)) + "...";
    }

    private static int length(String text) {
        return text.codePointCount(0, text.length());
    }
}
