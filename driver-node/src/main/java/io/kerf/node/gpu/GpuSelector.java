package io.kerf.node.gpu;

import io.kerf.api.device.PciAddress;
import java.util.Locale;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One GPU, as an administrator names it. The chart's values schema accepts the same forms. */
public sealed interface GpuSelector {
    Pattern ADDRESS = Pattern.compile("(\\p{XDigit}{4,8}:)?\\p{XDigit}{2}:\\p{XDigit}{2}\\.[0-7]");
    Pattern UUID = Pattern.compile("(?i)(GPU-)?\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    record ByAddress(PciAddress address) implements GpuSelector {
        @Override
        public String toString() {
            return address.toString();
        }
    }

    record ByUuid(String uuid) implements GpuSelector {
        public ByUuid {
            uuid = "GPU-" + uuid.toLowerCase(Locale.ROOT).replaceFirst("^gpu-", "");
        }

        @Override
        public String toString() {
            return uuid;
        }
    }

    static GpuSelector parse(String text) {
        Matcher address = ADDRESS.matcher(text);
        if (address.matches()) {
            return new ByAddress(PciAddress.parse(address.group(1) == null ? "0000:" + text : text));
        }
        if (UUID.matcher(text).matches()) {
            return new ByUuid(text);
        }
        throw new IllegalArgumentException(
                "\"%s\" is neither a PCI address, such as 0000:8f:00.0 or 8F:00.0, nor a whole GPU's UUID, such as GPU-0d1e2f3a-4b5c-6d7e-8f90-a1b2c3d4e5f6"
                        .formatted(text));
    }
}
