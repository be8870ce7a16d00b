package io.kerf.contract.conformance;

import static io.kerf.contract.conformance.Checks.expect;
import static io.kerf.contract.conformance.Checks.expectSame;
import static io.kerf.contract.conformance.ProtocolChecks.ADAPTER;

import io.grpc.ManagedChannel;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.PciAddress;
import io.kerf.contract.RemoteAdapter;
import io.kerf.contract.Transport;
import io.kerf.contract.VendorEntry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/** The whole suite. It calls the adapter through the node's own client, so what passes here the node accepts. */
public final class Conformance {
    /** What kerf-node allows for a call. */
    public static final Duration TIMEOUT = Duration.ofSeconds(20);

    private final Path socket;
    private final Mode mode;
    private final Duration timeout;

    public enum Mode {
        READ_ONLY,
        /** Also switches modes, cuts partitions, opens shares and lets go of the driver. For idle GPUs. */
        ALLOW_CHANGES
    }

    public Conformance(Path socket, Mode mode, Duration timeout) {
        this.socket = socket;
        this.mode = mode;
        this.timeout = timeout;
    }

    public List<Outcome> run(List<PciAddress> gpus) {
        List<Outcome> outcomes = new ArrayList<>();
        run(_ -> gpus, outcomes::add);
        return outcomes;
    }

    /** Finds the GPUs once the adapter has named its vendor, and reports each outcome as it comes. */
    void run(Function<Vendor, List<PciAddress>> finder, Consumer<Outcome> report) {
        Checks checks = new Checks(report);
        ManagedChannel channel = Transport.dial(socket);
        try {
            ProtocolChecks protocol = new ProtocolChecks(checks, channel, timeout);
            protocol.describe().ifPresent(vendor -> run(checks, protocol, vendor, finder.apply(vendor)));
        } finally {
            channel.shutdownNow();
        }
    }

    private void run(Checks checks, ProtocolChecks protocol, Vendor vendor, List<PciAddress> addresses) {
        checks.check(
                ADAPTER,
                "has GPUs to be checked on",
                () -> expect(
                        !addresses.isEmpty(),
                        "no GPU has the PCI vendor id %s; give --card or --sys-root".formatted(vendor.pciId())));
        protocol.requests();
        // No check depends on the entry's labels.
        var entry = new VendorEntry(vendor, "", new VendorEntry.DevicePlugin("", List.of()), null, true);
        try (RemoteAdapter adapter = new RemoteAdapter(entry, socket, timeout)) {
            if (mode == Mode.ALLOW_CHANGES) {
                // First, since a faulty adapter would forget what the other checks had been told.
                addresses.forEach(protocol::cursors);
            }
            Map<PciAddress, Card> gpus = new GpuChecks(checks, adapter).run(addresses);
            new SchemeChecks(checks, adapter, gpus).run();
            if (mode == Mode.READ_ONLY) {
                checks.skip(ADAPTER, "changes its GPUs as it is asked to", "give --allow-changes and an idle --card");
                return;
            }
            gpus.forEach((address, gpu) -> change(checks, adapter, address, gpu));
        }
    }

    private static void change(Checks checks, Adapter adapter, PciAddress address, Card gpu) {
        boolean uniform = gpu.capabilities().partitionsUniformly();
        // A failure and not a skip, since the changes were asked for and a pass would say that they were checked.
        if (!checks.check(
                address,
                "is free to be changed",
                () -> expect(uniform || gpu.partitions().isEmpty(), "it has partitions, so it is left alone"))) {
            return;
        }
        checks.check(address, "takes its present mode for the next boot, if a reboot switches it", () -> {
            if (adapter.switchesAtBoot(address)) {
                adapter.setModeAtBoot(address, gpu.partitioned());
            }
        });
        SharingChecks sharing = new SharingChecks(checks, adapter);
        if (!gpu.partitioned()) {
            sharing.run(DeviceId.whole(address), gpu.capabilities());
        }
        if (uniform) {
            new UniformPartitionChecks(checks, adapter, sharing, address).run(gpu);
        } else {
            new PartitionChecks(checks, adapter, sharing, address).run(gpu);
        }
        checks.check(address, "is the same after the driver has been let go", () -> {
            adapter.disconnect();
            adapter.disconnect();
            expectSame("the UUID", gpu.uuid(), adapter.inspect(address).uuid());
        });
    }
}
