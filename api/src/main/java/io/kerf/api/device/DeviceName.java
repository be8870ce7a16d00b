package io.kerf.api.device;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A device in a ResourceSlice: a piece of hardware, either for one claim alone or shared in one way.
 *
 * @param strategy absent for an exclusive device
 */
public record DeviceName(DeviceId hardware, @Nullable Strategy strategy) {
    /** The capacity by which a claim asks for its part of a shared device. */
    public static final String SHARE_PERCENT = "sharePercent";

    /** The capacity by which an MPS share reserves room for its processes; one, unless it asks for more. */
    public static final String MPS_CLIENTS = "mpsClients";

    public static final String MEMORY = "memory";

    public static DeviceName exclusive(DeviceId hardware) {
        return new DeviceName(hardware, null);
    }

    /** Empty for a name that stands for no hardware, such as a placeholder's. */
    public static Optional<DeviceName> parse(String name) {
        for (Strategy strategy : Strategy.values()) {
            String suffix = "-" + strategy.token();
            if (name.endsWith(suffix)) {
                return DeviceId.parse(name.substring(0, name.length() - suffix.length()))
                        .map(hardware -> new DeviceName(hardware, strategy));
            }
        }
        return DeviceId.parse(name).map(DeviceName::exclusive);
    }

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public static DeviceName of(String name) {
        return parse(name).orElseThrow(() -> new IllegalArgumentException("\"%s\" names no device".formatted(name)));
    }

    /** {@code gpu-0000-18-00-0}, or with {@code -mps} or {@code -ts} after it. */
    @JsonValue
    @Override
    public String toString() {
        return strategy == null ? hardware.name() : hardware.name() + "-" + strategy.token();
    }

    @Override
    public boolean equals(@Nullable Object object) {
        return object instanceof DeviceName other && strategy == other.strategy && hardware.equals(other.hardware);
    }

    @Override
    public int hashCode() {
        return hardware.hashCode() * 31 + Objects.hashCode(strategy);
    }
}
