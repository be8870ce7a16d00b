package io.kerf.api.device;

import org.jspecify.annotations.Nullable;

/** One place on a GPU for one shape of partition: its profile, and the memory slice at which it starts. */
public record Slot(ProfileName profile, int start) {
    @Override
    public String toString() {
        return profile + " at " + start;
    }

    @Override
    public boolean equals(@Nullable Object object) {
        return object instanceof Slot other && start == other.start && profile.equals(other.profile);
    }

    @Override
    public int hashCode() {
        return profile.hashCode() * 31 + start;
    }
}
