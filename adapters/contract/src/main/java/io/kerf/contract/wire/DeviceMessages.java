package io.kerf.contract.wire;

import static io.kerf.contract.wire.Fields.quote;
import static io.kerf.contract.wire.Fields.within;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;

/** GPUs, and places on them. */
public final class DeviceMessages {
    /** The custom resources and the names of devices have room for three digits. */
    static final int MAX_SLICE = 999;

    private DeviceMessages() {}

    public static V1.Device write(DeviceId device) {
        V1.Device.Builder message = V1.Device.newBuilder().setCard(device.card().toString());
        if (device.slot() != null) {
            message.setSlot(write(device.slot()));
        }
        return message.build();
    }

    public static V1.Slot write(Slot slot) {
        return V1.Slot.newBuilder()
                .setProfile(slot.profile().toString())
                .setStart(slot.start())
                .build();
    }

    public static DeviceId read(V1.Device device) {
        return new DeviceId(PciAddress.parse(device.getCard()), device.hasSlot() ? read(device.getSlot()) : null);
    }

    public static Slot read(V1.Slot slot) {
        return new Slot(profile(slot.getProfile()), within("slot.start", slot.getStart(), 0, MAX_SLICE));
    }

    /** Only the one spelling that the node will send back. */
    public static ProfileName profile(String text) {
        return ProfileName.parse(text)
                .filter(name -> name.toString().equals(text))
                .orElseThrow(() -> new IllegalArgumentException(
                        "profile %s must be a name such as 1g.10gb".formatted(quote(text))));
    }
}
