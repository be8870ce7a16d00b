package io.kerf.api.device;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The name of a partition's shape, such as {@code 1g.10gb}: its compute slices and its nominal memory. */
public record ProfileName(int computeSlices, int gigabytes, Variant variant) {
    private static final Pattern TEXT = Pattern.compile("(?:mig[ -]?)?([1-9]\\d?)g[._-]?([1-9]\\d{0,3})gb(.*)");

    public enum Variant {
        PLAIN("", ""),
        MEDIA("+me", "-me"),
        ALL_MEDIA("+me.all", "-me-all"),
        NO_MEDIA("-me", "-nome"),
        GRAPHICS("+gfx", "-gfx");

        private final String suffix;
        private final String tokenSuffix;

        Variant(String suffix, String tokenSuffix) {
            this.suffix = suffix;
            this.tokenSuffix = tokenSuffix;
        }
    }

    /**
     * Reads a name as people type it: in any letter case, with or without its dot or a leading {@code mig-}, and with a
     * dot for the plus as in {@code nvidia.com/mig-1g.10gb.me}.
     *
     * <p>The suffix {@code -me} is ambiguous. After {@code 1g.10gb} it is the vendor's "without media engines"; after
     * {@code 1g10gb} it is the {@link #token} for "with".
     */
    public static Optional<ProfileName> parse(String text) {
        String lower = text.strip().toLowerCase(Locale.ROOT);
        Matcher parts = TEXT.matcher(lower);
        if (!parts.matches()) {
            return Optional.empty();
        }
        String rest = parts.group(3);
        String suffix = rest.startsWith(".") ? "+" + rest.substring(1) : rest;
        boolean vendorForm = lower.contains("g.");
        Variant variant = suffix.equals("-me") && vendorForm ? Variant.NO_MEDIA : null;
        for (Variant candidate : Variant.values()) {
            if (variant == null && (suffix.equals(candidate.suffix) || suffix.equals(candidate.tokenSuffix))) {
                variant = candidate;
            }
        }
        return Optional.ofNullable(variant)
                .map(found ->
                        new ProfileName(Integer.parseInt(parts.group(1)), Integer.parseInt(parts.group(2)), found));
    }

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public static ProfileName of(String text) {
        return parse(text)
                .orElseThrow(() ->
                        new IllegalArgumentException("\"%s\" is not a profile name such as 1g.10gb".formatted(text)));
    }

    /** The form that fits a DNS label: {@code 1g10gb}, {@code 1g10gb-me}. */
    public String token() {
        return computeSlices + "g" + gigabytes + "gb" + variant.tokenSuffix;
    }

    @JsonValue
    @Override
    public String toString() {
        return computeSlices + "g." + gigabytes + "gb" + variant.suffix;
    }

    @Override
    public boolean equals(@Nullable Object object) {
        return object instanceof ProfileName other
                && computeSlices == other.computeSlices
                && gigabytes == other.gigabytes
                && variant == other.variant;
    }

    @Override
    public int hashCode() {
        return (computeSlices * 31 + gigabytes) * 31 + variant.hashCode();
    }
}
