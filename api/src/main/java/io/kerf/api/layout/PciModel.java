package io.kerf.api.layout;

/**
 * A kind of GPU. Each id is four hexadecimal digits in lower case.
 *
 * @param subsystem the subsystem's device id followed by its vendor id; empty where any will do, or none is known
 */
public record PciModel(String vendor, String device, String subsystem) {
    public PciModel inAnySubsystem() {
        return new PciModel(vendor, device, "");
    }

    boolean includes(PciModel gpu) {
        return equals(gpu) || equals(gpu.inAnySubsystem());
    }
}
