package io.kerf.api.device;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Comparator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Where a GPU is plugged in. Unlike an index or a minor number, it survives reboots and the loss of a neighbour. */
public record PciAddress(int domain, int bus, int device, int function) implements Comparable<PciAddress> {
    private static final Pattern TEXT =
            Pattern.compile("(\\p{XDigit}{4,8})[:-](\\p{XDigit}{2})[:-](\\p{XDigit}{2})[.-]([0-7])");
    private static final Comparator<PciAddress> ORDER = Comparator.comparingInt(PciAddress::domain)
            .thenComparingInt(PciAddress::bus)
            .thenComparingInt(PciAddress::device)
            .thenComparingInt(PciAddress::function);

    /** Reads the form of sysfs, {@code 0000:8f:00.0}, also in upper case, with a longer domain or {@link #dashed}. */
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public static PciAddress parse(String text) {
        Matcher parts = TEXT.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException("\"%s\" is not a PCI address such as 0000:8f:00.0".formatted(text));
        }
        return new PciAddress(hex(parts.group(1)), hex(parts.group(2)), hex(parts.group(3)), hex(parts.group(4)));
    }

    private static int hex(String digits) {
        return Integer.parseUnsignedInt(digits, 16);
    }

    /** The form that fits a DNS label: {@code 0000-8f-00-0}. */
    public String dashed() {
        return toString().replace(':', '-').replace('.', '-');
    }

    @Override
    public int compareTo(PciAddress other) {
        return ORDER.compare(this, other);
    }

    @JsonValue
    @Override
    public String toString() {
        return digits(domain, 4) + ":" + digits(bus, 2) + ":" + digits(device, 2) + "." + digits(function, 1);
    }

    // Every device's name holds an address, and a format string here would be a quarter of the work of publishing.
    private static String digits(int number, int atLeast) {
        String digits = Integer.toHexString(number);
        return "0".repeat(Math.max(0, atLeast - digits.length())) + digits;
    }

    @Override
    public boolean equals(@Nullable Object object) {
        return object instanceof PciAddress other
                && bus == other.bus
                && domain == other.domain
                && device == other.device
                && function == other.function;
    }

    @Override
    public int hashCode() {
        return ((domain * 31 + bus) * 31 + device) * 31 + function;
    }
}
