package io.kerf.adapter.amd;

import io.kerf.api.device.Profile;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** How a GPU's compute dies are divided among its partitions, by the kernel's names. */
enum ComputePartitionMode {
    SPX,
    DPX,
    TPX,
    QPX,
    CPX;

    static Optional<ComputePartitionMode> parse(String name) {
        return Arrays.stream(values())
                .filter(mode -> mode.name().equals(name.strip()))
                .findFirst();
    }

    static ComputePartitionMode of(Profile profile) {
        return profile.size() == 1
                ? CPX
                : switch (profile.starts().size()) {
                    case 2 -> DPX;
                    case 3 -> TPX;
                    default -> QPX;
                };
    }

    int partitions(int dies) {
        return switch (this) {
            case SPX -> 1;
            case DPX -> 2;
            case TPX -> 3;
            case QPX -> 4;
            case CPX -> dies;
        };
    }

    String lowerCase() {
        return name().toLowerCase(Locale.ROOT);
    }
}
