package io.kerf.doctor;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.cdi.ContainerEdits;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** What a claim's CDI spec would hold. A partition has device nodes only once it is cut, so only those are shown. */
final class EditSection {
    private interface Source {
        ContainerEdits edits() throws AdapterException;
    }

    private EditSection() {}

    static void print(List<InspectedGpu> gpus, Report report) {
        report.section("Injected");
        Set<Vendor> shown = new HashSet<>();
        for (InspectedGpu each : gpus) {
            Card gpu = each.gpu();
            if (gpu == null) {
                continue;
            }
            Vendor vendor = each.access().vendor();
            if (shown.add(vendor)) {
                print("with any %s device".formatted(vendor.name()), each.access()::driverEdits, report);
            }
            Stream<DeviceId> partitions = gpu.partitions().stream()
                    .filter(partition -> partition.uuid() != null)
                    .map(partition -> new DeviceId(each.address(), partition.slot()));
            Stream.concat(Stream.of(DeviceId.whole(each.address())), partitions)
                    .forEach(device -> print(
                            "with " + DeviceName.exclusive(device),
                            () -> each.access().deviceEdits(device),
                            report));
        }
        if (shown.isEmpty()) {
            report.line("nothing, since no GPU was inspected");
        }
    }

    private static void print(String heading, Source source, Report report) {
        report.line(heading);
        try {
            ContainerEdits edits = source.edits();
            edits.env().forEach(variable -> report.detail("env", variable));
            edits.deviceNodes()
                    .forEach(node ->
                            report.detail("device", "%s %d:%d".formatted(node.path(), node.major(), node.minor())));
            edits.mounts()
                    .forEach(mount ->
                            report.detail("mount", "%s from %s".formatted(mount.containerPath(), mount.hostPath())));
            edits.hooks()
                    .forEach(hook -> report.detail(
                            "hook",
                            "%s %s"
                                    .formatted(
                                            hook.path(),
                                            String.join(
                                                    " ",
                                                    hook.args().stream().skip(1).toList()))));
        } catch (AdapterException e) {
            report.detail("failed", String.valueOf(e.getMessage()));
            report.problem(String.valueOf(e.getMessage()));
        }
    }
}
