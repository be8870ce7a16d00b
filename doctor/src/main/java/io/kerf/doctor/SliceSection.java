package io.kerf.doctor;

import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.kerf.api.device.DeviceName;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.GpuClassResult;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.slices.IdleSlices;
import io.kerf.controller.snapshot.Gpu;
import java.util.List;
import java.util.Optional;
import java.util.stream.Gatherers;

/** What the controller would publish for the GPUs. */
final class SliceSection {
    private static final int NAMES_TO_A_LINE = 4;

    private SliceSection() {}

    static void print(List<InspectedGpu> examined, Assumptions assumptions, Report report) {
        report.section("Published");
        report.line("in DRA mode on %s,".formatted(assumptions.features()));
        report.line("by a class that offers %s, while no claim is allocated".formatted(assumptions.offers()));
        List<Gpu> gpus = examined.stream()
                .flatMap(each -> Gpu.of(each.object()).stream())
                .toList();
        Catalog catalog = assumptions.catalog(gpus);
        assumptions.outcomes(catalog, gpus).forEach(outcome -> print(outcome, report));
        IdleSlices.of(NodeInspection.NODE, gpus, catalog).forEach(slice -> print(slice, report));
    }

    private static void print(GpuClassResult outcome, Report report) {
        Optional.ofNullable(outcome.problem()).ifPresent(problem -> report.field("not ready", problem.message()));
        Optional.ofNullable(outcome.missingGates()).ifPresent(loss -> report.field("gate off", loss));
        outcome.offers().stream()
                .map(GpuResource::resourceName)
                .sorted()
                .forEach(name -> report.field("resource", name));
    }

    /** Each device in the order in which the scheduler tries them. */
    private static void print(ResourceSlice slice, Report report) {
        List<Device> devices = slice.getSpec().getDevices();
        List<String> real = devices.stream()
                .map(Device::getName)
                .filter(name -> DeviceName.parse(name).isPresent())
                .toList();
        report.line("slice %s: %d devices, %d placeholders, %d counter sets"
                .formatted(
                        slice.getMetadata().getName(),
                        real.size(),
                        devices.size() - real.size(),
                        slice.getSpec().getSharedCounters().size()));
        real.stream()
                .gather(Gatherers.windowFixed(NAMES_TO_A_LINE))
                .forEach(names -> report.line("  " + String.join(" ", names)));
    }
}
