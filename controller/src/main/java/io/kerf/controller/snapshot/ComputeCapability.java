package io.kerf.controller.snapshot;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A generation of hardware. It is compared by number: 10.0 is later than 9.0. */
public record ComputeCapability(int major, int minor) {
    public static final ComputeCapability NONE = new ComputeCapability(0, 0);

    private static final Pattern TEXT = Pattern.compile("(\\d{1,3})(?:\\.(\\d{1,3}))?");

    public static Optional<ComputeCapability> parse(String text) {
        Matcher parts = TEXT.matcher(text.strip());
        if (!parts.matches()) {
            return Optional.empty();
        }
        int minor = parts.group(2) == null ? 0 : Integer.parseInt(parts.group(2));
        return Optional.of(new ComputeCapability(Integer.parseInt(parts.group(1)), minor));
    }

    public boolean isAtLeast(ComputeCapability other) {
        return major != other.major ? major > other.major : minor >= other.minor;
    }

    @Override
    public String toString() {
        return major + "." + minor;
    }
}
