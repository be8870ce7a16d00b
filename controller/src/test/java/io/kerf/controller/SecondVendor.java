package io.kerf.controller;

import io.kerf.api.Names;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.Capabilities.PartitionSupport;
import io.kerf.api.device.Profile;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Strategy;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.controller.gpuclass.VendorSettings;
import io.kerf.controller.snapshot.Gpu;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** AMD beside NVIDIA, as the chart has it by default. */
public final class SecondVendor {
    public static final String RESOURCE = "amd.com/gpu";
    public static final VendorNames AMD = VendorNames.single("amd", RESOURCE);
    public static final VendorSettings SETTINGS = new VendorSettings(Set.of("nvidia"), List.of(Fixtures.NVIDIA, AMD));
    public static final String CLASS_SPEC = "{vendor: amd, offers: [Whole, MIG]}";

    public static final Capabilities MI300X = new Capabilities(
            "AMD Instinct MI300X",
            "any",
            "ROCm",
            null,
            196608,
            new PartitionSupport(List.of(profile("1g.24gb", 1), profile("4g.96gb", 4)), true),
            List.of(Strategy.TIME_SLICING),
            0);

    private SecondVendor() {}

    public static Gpu whole(String node, int index) {
        return card(node, index).lockedInMode(false).build();
    }

    /** In eight partitions. */
    public static Gpu cut(String node, int index) {
        Card card = card(node, index).lockedInMode(true);
        IntStream.range(0, 8).forEach(start -> card.withFixed("1g.24gb", start));
        return card.build();
    }

    private static Card card(String node, int index) {
        return new Card(MI300X, index)
                .on(node)
                .labelled(Names.VENDOR_LABEL, "amd")
                .labelled(Names.DEVICE_LABEL, "mi300x");
    }

    private static Profile profile(String name, int size) {
        List<Integer> starts =
                IntStream.range(0, 8 / size).mapToObj(i -> i * size).toList();
        return new Profile(ProfileName.of(name), 24576L * size, 38 * size, size, starts, List.of(), 0);
    }
}
