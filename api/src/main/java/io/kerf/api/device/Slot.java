package io.kerf.api.device;

/** One place on a GPU for one shape of partition: its profile, and the memory slice at which it starts. */
public record Slot(ProfileName profile, int start) {
    @Override
    public String toString() {
        return profile + " at " + start;
    }
}
