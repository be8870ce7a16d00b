package io.kerf.api.device;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A whole GPU or one slot of it. Its {@link #name} is the stem of every {@link DeviceName} that stands for it.
 *
 * @param slot absent for the whole GPU
 */
public record DeviceId(PciAddress card, @Nullable Slot slot) {
    private static final String ADDRESS = "([0-9a-f]{4,8}-[0-9a-f]{2}-[0-9a-f]{2}-[0-7])";
    private static final Pattern WHOLE = Pattern.compile("gpu-" + ADDRESS);
    private static final Pattern PARTITION = Pattern.compile("mig-" + ADDRESS + "-([a-z0-9-]+)-at(\\d{1,3})");

    public static DeviceId whole(PciAddress card) {
        return new DeviceId(card, null);
    }

    /** Empty for a name that stands for no hardware, such as a placeholder's. */
    public static Optional<DeviceId> parse(String name) {
        Matcher whole = WHOLE.matcher(name);
        if (whole.matches()) {
            return Optional.of(whole(PciAddress.parse(whole.group(1))));
        }
        Matcher partition = PARTITION.matcher(name);
        if (!partition.matches()) {
            return Optional.empty();
        }
        return ProfileName.parse(partition.group(2))
                .map(profile -> new Slot(profile, Integer.parseInt(partition.group(3))))
                .map(slot -> new DeviceId(PciAddress.parse(partition.group(1)), slot));
    }

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public static DeviceId of(String name) {
        return parse(name).orElseThrow(() -> new IllegalArgumentException("\"%s\" names no device".formatted(name)));
    }

    /** {@code gpu-0000-18-00-0} or {@code mig-0000-18-00-0-1g10gb-at6}. */
    @JsonValue
    public String name() {
        return slot == null
                ? "gpu-" + card.dashed()
                : "mig-" + card.dashed() + "-" + slot.profile().token() + "-at" + slot.start();
    }

    @Override
    public String toString() {
        return name();
    }

    @Override
    public boolean equals(@Nullable Object object) {
        return object instanceof DeviceId other && card.equals(other.card) && Objects.equals(slot, other.slot);
    }

    @Override
    public int hashCode() {
        return card.hashCode() * 31 + Objects.hashCode(slot);
    }
}
