package io.kerf.node.health;

import io.kerf.api.device.DeviceName;
import io.kerf.api.device.PciAddress;
import io.kerf.node.hardware.PciBus;
import io.kerf.node.records.ClaimRecords;
import io.kerf.node.records.Hold;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The latest finding for each GPU, read out for the devices that claims hold. It needs no API server. */
public final class HealthBoard {
    public enum State {
        HEALTHY,
        UNHEALTHY,
        UNKNOWN
    }

    /** The message is empty unless the device is unhealthy. */
    public record Reading(DeviceName device, State state, String message) {}

    /** The holds are here only so that a new claim counts as a change. */
    private record Finding(Optional<Health> health, List<Hold> holds) {}

    private final ClaimRecords records;
    private final PciBus bus;
    private final Map<PciAddress, Finding> findings = new ConcurrentHashMap<>();
    private volatile Runnable onChange = () -> {};

    public HealthBoard(ClaimRecords records, PciBus bus) {
        this.records = records;
        this.bus = bus;
    }

    public void onChange(Runnable listener) {
        onChange = listener;
    }

    /** The health is empty if the GPU could not be asked, or may not be. */
    public void post(PciAddress card, Optional<Health> health, List<Hold> holds) {
        Finding finding = new Finding(health, holds);
        if (!finding.equals(findings.put(card, finding))) {
            onChange.run();
        }
    }

    public List<Reading> readings() throws IOException {
        return records.ledger().records().stream()
                .filter(record -> !record.released())
                .flatMap(record -> record.holds().stream())
                .map(Hold::device)
                .distinct()
                .map(this::reading)
                .toList();
    }

    private Reading reading(DeviceName device) {
        PciAddress card = device.hardware().card();
        if (bus.lacks(card)) {
            return new Reading(device, State.UNHEALTHY, "GPU %s has left the PCI bus".formatted(card));
        }
        return Optional.ofNullable(findings.get(card))
                .flatMap(Finding::health)
                .map(health -> health.faultOf(device.hardware())
                        .map(fault -> new Reading(device, State.UNHEALTHY, fault.message()))
                        .orElseGet(() -> new Reading(device, State.HEALTHY, "")))
                .orElseGet(() -> new Reading(device, State.UNKNOWN, ""));
    }
}
