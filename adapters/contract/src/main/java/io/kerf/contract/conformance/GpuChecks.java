package io.kerf.contract.conformance;

import static io.kerf.contract.conformance.Checks.expect;
import static io.kerf.contract.conformance.Checks.expectRefusal;
import static io.kerf.contract.conformance.Checks.expectSame;
import static io.kerf.contract.conformance.ProtocolChecks.ADAPTER;
import static java.util.Objects.requireNonNullElse;

import io.kerf.api.adapter.Activity;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.DeviceProcess;
import io.kerf.api.adapter.Readings;
import io.kerf.api.adapter.Telemetry;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.Geometry;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.cdi.ContainerEdits;
import io.kerf.contract.conformance.Checks.Breach;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** The checks that only read, and so are safe beside running work. */
final class GpuChecks {
    private static final Slot NO_SUCH_SLOT = new Slot(ProfileName.of("99g.9999gb"), 999);
    private static final int CALLS_AT_ONCE = 4;

    private final Checks checks;
    private final Adapter adapter;

    GpuChecks(Checks checks, Adapter adapter) {
        this.checks = checks;
        this.adapter = adapter;
    }

    /** Returns the GPUs that could be inspected. */
    Map<PciAddress, Card> run(List<PciAddress> addresses) {
        checks.check(
                ADAPTER,
                "gives the same valid edits for its driver twice",
                () -> expectSame("the driver's edits", adapter.driverEdits(), adapter.driverEdits()));
        checks.check(ADAPTER, "has valid findings about the host, or none", adapter::checkHost);
        checks.check(ADAPTER, "has a valid list of waiting clients, or none", adapter::waitingClients);
        Map<PciAddress, Card> gpus = new LinkedHashMap<>();
        Map<PciAddress, ContainerEdits> edits = new LinkedHashMap<>();
        for (PciAddress address : addresses) {
            checks.ask(address, "is described within the limits, and the same way twice", () -> inspect(address))
                    .ifPresent(gpu -> {
                        gpus.put(address, gpu);
                        edits(address, gpu).ifPresent(found -> edits.put(address, found));
                        optionalCalls(address);
                    });
        }
        if (gpus.size() > 1) {
            Map<PciAddress, String> uuids = new LinkedHashMap<>();
            gpus.forEach((address, gpu) -> uuids.put(address, gpu.uuid()));
            checks.check(ADAPTER, "tells its GPUs apart", () -> {
                expectDistinct("UUID", uuids);
                expectDistinct("edits", edits);
            });
        }
        if (!gpus.isEmpty()) {
            checks.check(ADAPTER, "answers calls that arrive at once", () -> inspectAtOnce(gpus));
        }
        return gpus;
    }

    private Card inspect(PciAddress address) throws AdapterException, Breach {
        Card first = adapter.inspect(address);
        Card second = adapter.inspect(address);
        expectSame("the UUID", first.uuid(), second.uuid());
        expectSame("the description", first.capabilities(), second.capabilities());
        Geometry geometry = second.capabilities().geometry();
        List<DeviceId> earlier = new ArrayList<>();
        for (Partition partition : second.partitions()) {
            DeviceId device = new DeviceId(address, partition.slot());
            if (geometry.has(partition.slot())) {
                expect(
                        earlier.stream().noneMatch(other -> geometry.overlap(device, other)),
                        "by its profiles, the partition %s overlaps another".formatted(partition.slot()));
                earlier.add(device);
            }
        }
        return second;
    }

    private Optional<ContainerEdits> edits(PciAddress address, Card gpu) {
        checks.check(
                address,
                "has no edits for a partition that is not there",
                () -> expectRefusal(
                        () -> adapter.deviceEdits(new DeviceId(address, NO_SUCH_SLOT)),
                        Reason.FAILED,
                        Reason.UNSUPPORTED));
        String rule = "gives the same valid edits twice";
        if (gpu.partitioned() && gpu.capabilities().partitionsUniformly()) {
            checks.check(
                    address,
                    "has a UUID and edits for each partition",
                    () -> UniformPartitionChecks.expectDistinctPartitions(adapter, address, gpu));
            return Optional.empty();
        }
        if (gpu.partitioned()) {
            checks.skip(address, rule, "it is partitioned, so it cannot be given whole");
            return Optional.empty();
        }
        return checks.ask(address, rule, () -> {
            ContainerEdits edits = adapter.deviceEdits(DeviceId.whole(address));
            expectSame("the GPU's edits", edits, adapter.deviceEdits(DeviceId.whole(address)));
            return edits;
        });
    }

    /** Asks for the faults only once, since a second call would acknowledge them. */
    private void optionalCalls(PciAddress address) {
        checks.check(address, "has valid faults and a valid diagnosis, or none", () -> {
            adapter.newFaults(address);
            adapter.diagnose(address);
        });
        checks.check(
                address, "has valid settings for passthrough, or none", () -> adapter.passthroughSettings(address));
        checks.check(address, "has valid details for labels, or none", () -> adapter.labelDetails(address));
        checks.check(address, "has readings that are in range, or none", () -> {
            Telemetry telemetry = adapter.telemetry(address);
            expectInRange(telemetry.card());
            for (Readings partition : telemetry.partitions().values()) {
                expectInRange(partition);
            }
        });
    }

    private static void expectInRange(Readings readings) throws Breach {
        for (var reading : readings.values().entrySet()) {
            String measure = reading.getKey().name();
            double value = reading.getValue();
            expect(
                    (value >= 0 || measure.endsWith("_CELSIUS")) && (value <= 100 || !measure.endsWith("_PERCENT")),
                    "%s is %s".formatted(measure, value));
        }
        Activity device = readings.activity();
        expect(device == null || device.window().isPositive(), "its activity covers no time");
        for (DeviceProcess process : requireNonNullElse(readings.processes(), List.<DeviceProcess>of())) {
            Activity own = process.activity();
            expect(
                    own == null || (device != null && (device.worked() || !own.worked())),
                    "the device's activity leaves out that of process " + process.pid());
        }
    }

    private static void expectDistinct(String what, Map<PciAddress, ?> values) throws Breach {
        Map<Object, PciAddress> seen = new HashMap<>();
        for (var entry : values.entrySet()) {
            PciAddress other = seen.put(entry.getValue(), entry.getKey());
            expect(other == null, "%s and %s have the same %s".formatted(other, entry.getKey(), what));
        }
    }

    private void inspectAtOnce(Map<PciAddress, Card> gpus) throws Breach {
        List<CompletableFuture<Optional<String>>> answers = new ArrayList<>();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < CALLS_AT_ONCE; i++) {
                gpus.forEach((address, gpu) ->
                        answers.add(CompletableFuture.supplyAsync(() -> trouble(address, gpu), threads)));
            }
        }
        Optional<String> trouble =
                answers.stream().flatMap(answer -> answer.join().stream()).findFirst();
        expect(trouble.isEmpty(), trouble.orElse(""));
    }

    private Optional<String> trouble(PciAddress address, Card gpu) {
        try {
            expectSame(
                    "the UUID of " + address,
                    gpu.uuid(),
                    adapter.inspect(address).uuid());
            return Optional.empty();
        } catch (AdapterException | Breach e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }
}
