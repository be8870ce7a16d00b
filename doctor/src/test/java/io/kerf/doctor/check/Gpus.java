package io.kerf.doctor.check;

import io.kerf.api.device.Capabilities;
import io.kerf.api.device.Capabilities.PartitionSupport;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.api.device.Profile;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.api.device.Strategy;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.StaleResourceNames;
import io.kerf.controller.snapshot.TaintRules;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.CurrentState;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A GPU with room for two MIG devices. */
final class Gpus {
    static final String UUID = "GPU-0d1e2f3a-4b5c-6d7e-8f90-a1b2c3d4e5f6";
    static final String WHOLE = "gpu-0000-18-00-0";
    static final String MIG = "mig-0000-18-00-0-2g12gb-at";

    private static final Profile HALF =
            new Profile(ProfileName.of("2g.12gb"), 11968, 28, 2, List.of(0, 2), List.of(), 24);

    private Gpus() {}

    /** With MIG devices that start there, and these devices held by other pods. */
    static Gpu gpu(boolean mig, List<Integer> starts, String... held) {
        return new Gpu(
                "node-0000-18-00-0",
                "node",
                null,
                Map.of(),
                new PciInfo(PciAddress.parse("0000:18:00.0"), "0302", "10de", "20b7", 0, ""),
                new Capabilities(
                        "A30",
                        "Ampere",
                        "CUDA",
                        "8.0",
                        24576,
                        new PartitionSupport(List.of(HALF)),
                        List.of(Strategy.values()),
                        48),
                new CurrentState(
                        UUID,
                        "550.163.01",
                        "",
                        mig,
                        starts.stream()
                                .map(start -> new Partition(new Slot(HALF.name(), start), "MIG-" + start))
                                .toList(),
                        List.of()),
                true,
                true,
                Stream.of(held)
                        .map(device -> new Holder(DeviceName.of(device), "team", "claim", "uid"))
                        .toList(),
                StaleResourceNames.NONE,
                TaintRules.NONE);
    }
}
