package io.kerf.api.adapter;

import static java.util.Objects.requireNonNull;

import io.kerf.api.device.Slot;
import org.jspecify.annotations.Nullable;

/**
 * Something wrong with hardware, as opposed to a mistake of the program that runs on it.
 *
 * @param slot the partition to which it is confined; absent for the GPU as a whole
 * @param reason one word in camel case, for a condition or an Event
 */
public record Fault(@Nullable Slot slot, String reason, String message) {
    public Fault {
        requireNonNull(reason, "reason");
        requireNonNull(message, "message");
    }

    public static Fault ofCard(String reason, String message) {
        return new Fault(null, reason, message);
    }
}
