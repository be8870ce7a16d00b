package io.kerf.node.checkpoint;

import static java.util.Objects.requireNonNull;

import io.kerf.api.adapter.Fault;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The JSON of an unhealthy GPU's faults. Other releases read these names, so none may change. */
public record StoredFaults(String epoch, List<Entry> entries) {
    public StoredFaults {
        requireNonNull(epoch, "epoch");
        entries = List.copyOf(entries);
    }

    public record Entry(Cause fault, Instant lastStruck, boolean recovering) {
        public Entry {
            requireNonNull(fault, "fault");
            requireNonNull(lastStruck, "lastStruck");
        }
    }

    public record Cause(@Nullable Placement slot, String reason, String message) {
        public Cause {
            requireNonNull(reason, "reason");
            requireNonNull(message, "message");
        }

        public static Cause of(Fault fault) {
            Slot slot = fault.slot();
            return new Cause(
                    slot == null ? null : new Placement(slot.profile().toString(), slot.start()),
                    fault.reason(),
                    fault.message());
        }

        public Fault toModel() {
            return new Fault(
                    slot == null ? null : new Slot(ProfileName.of(slot.profile()), slot.start()), reason, message);
        }
    }

    public record Placement(String profile, int start) {
        public Placement {
            profile = ProfileName.of(profile).toString();
        }
    }
}
