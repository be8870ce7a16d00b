package io.kerf.doctor;

import io.kerf.api.Names;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.Partition;
import io.kerf.api.device.Profile;
import io.kerf.api.host.Finding;
import io.kerf.cdi.ContainerEdits;
import io.kerf.cdi.Kind;
import io.kerf.cdi.Spec;
import io.kerf.doctor.probe.ExpectedDevice;
import io.kerf.doctor.probe.ProbeProcess;
import io.kerf.doctor.probe.ProbeResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Runs a kernel on each GPU and MIG device, through the files that its CDI spec names. */
final class CudaSection {
    /** Without the persistence daemon, CUDA first has to bring the GPU up. */
    private static final int CALLS_TO_A_PROBE = 3;

    private final NodeFiles site;
    private final Report report;
    private boolean tried;

    private CudaSection(NodeFiles site, Report report) {
        this.site = site;
        this.report = report;
    }

    static void print(List<InspectedGpu> gpus, NodeFiles site, Report report) throws InterruptedException {
        report.section("CUDA");
        var section = new CudaSection(site, report);
        for (InspectedGpu each : gpus) {
            Card gpu = each.gpu();
            if (gpu != null && ExpectedDevice.runsCuda(gpu.capabilities())) {
                section.print(each, gpu);
            }
        }
        if (!section.tried) {
            report.finding(Finding.problem(
                    "CUDA", "NoDevice", "no CUDA call was made, since no idle GPU or MIG device was discovered"));
        }
    }

    private void print(InspectedGpu examined, Card gpu) throws InterruptedException {
        if (!gpu.partitioned()) {
            var expected = new ExpectedDevice(gpu.uuid(), gpu.capabilities().memoryMiB());
            print(examined, gpu, DeviceId.whole(examined.address()), expected);
        }
        for (Partition partition : gpu.partitions()) {
            for (Profile profile : gpu.capabilities().profiles()) {
                if (partition.uuid() != null
                        && profile.name().equals(partition.slot().profile())) {
                    var expected = new ExpectedDevice(partition.uuid(), profile.memoryMiB());
                    print(examined, gpu, new DeviceId(examined.address(), partition.slot()), expected);
                }
            }
        }
    }

    private void print(InspectedGpu examined, Card gpu, DeviceId device, ExpectedDevice expected)
            throws InterruptedException {
        if (examined.status().holders().stream()
                .anyMatch(holder -> gpu.capabilities()
                        .geometry()
                        .overlap(device, holder.device().hardware()))) {
            report.line(device + ": skipped, since a pod has it");
            return;
        }
        tried = true;
        try {
            Spec spec = new Spec(
                    new Kind(Names.DRIVER, "claim"),
                    List.of(new Spec.Device(device.name(), examined.access().deviceEdits(device))),
                    examined.access().driverEdits());
            report.findings(device.name(), probe(spec, expected));
        } catch (AdapterException | IOException | IllegalArgumentException e) {
            report.findings(device.name(), List.of(Finding.problem("CUDA", "CUDAFailed", e.toString())));
        }
    }

    private List<Finding> probe(Spec spec, ExpectedDevice expected) throws IOException, InterruptedException {
        ContainerEdits edits = spec.commonEdits().plus(spec.devices().getFirst().edits());
        try (SpecFiles files = new SpecFiles(site)) {
            files.add(edits);
            String folders = files.foldersOf("libcuda.so.1");
            if (folders.isEmpty()) {
                return List.of(Finding.problem("libraries", "NotInSpec", "the spec gives no libcuda.so.1"));
            }
            // A client of another user would make an MPS daemon on the host replace its server.
            Map<String, String> variables = Map.of(
                    "LD_LIBRARY_PATH",
                    folders,
                    "CUDA_VISIBLE_DEVICES",
                    expected.uuid(),
                    "CUDA_MPS_PIPE_DIRECTORY",
                    "/nonexistent");
            ProbeResult result = ProbeProcess.run(
                    environment -> environment.putAll(variables),
                    site.callTimeout().multipliedBy(CALLS_TO_A_PROBE));
            List<Finding> findings = new ArrayList<>(expected.findings(result));
            findings.addAll(files.otherNodes(edits));
            if (!result.view().libraries().isEmpty()) {
                findings.add(files.covers(result.view().libraries()));
            }
            return findings;
        }
    }
}
