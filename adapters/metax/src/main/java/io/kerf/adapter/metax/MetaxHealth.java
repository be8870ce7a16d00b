package io.kerf.adapter.metax;

import io.kerf.adapter.metax.mxsml.Device;
import io.kerf.adapter.metax.mxsml.MxsmlException;
import io.kerf.api.adapter.Diagnosis;
import io.kerf.api.adapter.Diagnosis.Recovery;
import io.kerf.api.adapter.Fault;
import io.kerf.api.device.PciAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Judges a GPU's health by the driver's own verdict, and by its count of memory errors. */
final class MetaxHealth {
    private final Map<PciAddress, Long> errorsSeen = new ConcurrentHashMap<>();

    /** The first count is only a baseline, since it may hold errors that the GPU got over long ago. */
    List<Fault> newFaults(PciAddress gpu, Device device) throws MxsmlException {
        long errors;
        try {
            errors = device.uncorrectableErrors();
        } catch (MxsmlException e) {
            e.rethrowUnlessUnsupported();
            return List.of();
        }
        Long before = errorsSeen.put(gpu, errors);
        return before == null || errors <= before
                ? List.of()
                : List.of(Fault.ofCard(
                        "EccError",
                        "its count of uncorrectable ECC errors rose from %d to %d".formatted(before, errors)));
    }

    void forget() {
        errorsSeen.clear();
    }

    static Diagnosis diagnose(Device device) throws MxsmlException {
        Recovery recovery = Recovery.NOT_NEEDED;
        try {
            if (!device.isAvailable()) {
                String message = "MetaX's driver reports it as not available" + cause(device);
                return new Diagnosis(Recovery.NEEDED, Fault.ofCard("CardUnavailable", message));
            }
        } catch (MxsmlException e) {
            e.rethrowUnlessUnsupported();
            recovery = Recovery.UNKNOWN;
        }
        return new Diagnosis(
                recovery,
                new SgpuShares(device)
                        .objection()
                        .map(why -> Fault.ofCard("ForeignSgpus", why))
                        .orElse(null));
    }

    private static String cause(Device device) {
        try {
            return ": " + device.whyUnavailable();
        } catch (MxsmlException untold) {
            return "";
        }
    }
}
