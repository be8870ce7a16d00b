package io.kerf.node.deviceplugin;

import static java.util.stream.Collectors.toSet;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.kerf.api.device.DeviceId;
import io.kerf.node.cluster.ManagementState;
import io.kerf.node.deviceplugin.PluginPreparer.Seen;
import io.kerf.node.deviceplugin.PodMatcher.Listed;
import io.kerf.node.kubelet.Assignment.FromPlugin;
import io.kerf.node.kubelet.DeviceManagerCheckpoint;
import io.kerf.node.kubelet.DeviceManagerCheckpoint.ContainerDevices;
import io.kerf.node.kubelet.DraManagerCheckpoint;
import io.kerf.node.kubelet.KubeletPods;
import io.kerf.node.kubelet.PodResources;
import io.kerf.node.state.GpuReport;
import io.kerf.node.state.ServedGpu;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives a checkpoint to each device that a pod has from another plugin. Until then, no GPU may be offered. */
final class PodAdopter {
    private static final Logger LOG = LoggerFactory.getLogger(PodAdopter.class);

    private final NodeView view;
    private final PodResources kubelet;
    private final DeviceManagerCheckpoint kubeletCheckpoint;
    private final KubeletPods folders;
    private final PluginPreparer allocations;
    private volatile List<String> unplacedPods = List.of();
    private List<String> otherDriversPods = List.of();
    private volatile boolean adopted;
    private volatile boolean otherDriversListed;

    PodAdopter(
            NodeView view,
            PodResources kubelet,
            DeviceManagerCheckpoint kubeletCheckpoint,
            KubeletPods folders,
            PluginPreparer allocations) {
        this.view = view;
        this.kubelet = kubelet;
        this.kubeletCheckpoint = kubeletCheckpoint;
        this.folders = folders;
        this.allocations = allocations;
    }

    /** Tells of the pods that have a device from another plugin or driver under an id that names no GPU, and so may have any. */
    List<String> unplacedPods() {
        return unplacedPods;
    }

    /** Whether the pods of any other plugin have been looked for since the GPUs became Kerf's. */
    boolean hasAdopted() {
        return adopted;
    }

    /** For while another plugin hands out GPUs. */
    synchronized void forget() {
        adopted = false;
    }

    /** Looks for the pods now, unless that has been done. False while a GPU that one may have has not answered. */
    boolean ensureAdopted() throws IOException {
        if (!adopted || !otherDriversListed) {
            List<Seen> all = allocations.all();
            adopt(view.capacity().isEmpty() ? PodMatcher.EMPTY : PodMatcher.of(kubelet.list(), view::isVendors), all);
        }
        return adopted;
    }

    /** Whether it shows a GPU in service, and may lack a holder. */
    boolean isPremature(GpuReport report) {
        if (!report.vendor().equals(view.vendor().name())
                || ServedGpu.of(report.status(), false, List.of())
                        .filter(ServedGpu::ready)
                        .isEmpty()) {
            return false;
        }
        try {
            return !ensureAdopted() || !view.showsAllPods(report);
        } catch (IOException | KubernetesClientException e) {
            // A PhysicalGPU that never changed would tell nobody why, and the refusal of a claim does.
            LOG.debug("cannot look for the pods of an earlier device plugin: {}", e.toString());
            return false;
        }
    }

    /** The allocations are read before the kubelet's list, or one that has just ended would pass for another plugin's. */
    synchronized void adopt(PodMatcher listed, List<Seen> all) throws IOException {
        if (!(view.management() instanceof ManagementState.Managed)) {
            return;
        }
        Set<String> known = all.stream()
                .map(seen -> PluginAllocation.stem(seen.checkpoint().owner().uid()))
                .collect(toSet());
        boolean allPolled = view.hasPolledAll();
        List<ServedGpu> gpus = view.polled();
        boolean settled = adopted && otherDriversListed && unplacedPods.isEmpty();
        Stream<Listed> unlisted = settled ? Stream.empty() : unlisted(known);
        List<Listed> foreign =
                new PodMatcher(Stream.concat(listed.listed().stream(), unlisted).toList()).withoutCheckpoint(known);
        List<String> unplaced = new ArrayList<>(settled ? List.of() : otherDriversPods());
        for (Listed each : foreign) {
            FromPlugin source = each.source();
            DeviceId device = gpus.stream()
                    .flatMap(gpu -> gpu.withUuid(source.uuid()).stream())
                    .findFirst()
                    .orElse(null);
            if (device != null) {
                // How another plugin shares is not known. Time-slicing assumes the least.
                PluginAllocation allocation = source.isReplica()
                        ? PluginAllocation.timeSliced(source, device)
                        : PluginAllocation.exclusive(source, device);
                allocations.adopt(allocation, view.vendor().name(), each.namespace(), each.pod());
            } else if (!gpus.isEmpty() && allPolled) {
                unplaced.add(
                        "pod %s/%s has %s from another device plugin, which could be any GPU; none is offered until it ends"
                                .formatted(each.namespace(), each.pod(), source.id()));
            }
        }
        unplacedPods = List.copyOf(unplaced);
        adopted = (!gpus.isEmpty() && allPolled) || foreign.isEmpty();
    }

    /** They outlive their driver and its ResourceSlices, which alone could tell the GPU from the device's name. */
    private List<String> otherDriversPods() {
        otherDriversListed = false;
        try {
            List<String> found = new ArrayList<>();
            for (String driver : view.vendor().rivalDrivers()) {
                Stream.concat(kubelet.podsOfDriver(driver).stream(), checkpointedPods(driver))
                        .distinct()
                        .forEach(pod -> found.add(
                                "pod %s has a device from the DRA driver %s, which could be any GPU; none is offered until it ends"
                                        .formatted(pod, driver)));
            }
            otherDriversPods = found;
            otherDriversListed = true;
        } catch (IOException e) {
            // Nothing on the Node tells that there ever was such a driver, so this must not stop every node.
            LOG.debug("the pods of other DRA drivers are taken to be as before: {}", e.toString());
        }
        return otherDriversPods;
    }

    /** For the same gaps in the kubelet's list as {@link #unlisted}. */
    private Stream<String> checkpointedPods(String driver) {
        Set<String> uids;
        try {
            uids = new DraManagerCheckpoint(folders)
                    .claims().stream()
                            .filter(claim -> claim.drivers().contains(driver))
                            .flatMap(claim -> claim.podUids().stream())
                            .filter(uid -> folders.mayRunAny(List.of(uid)))
                            .collect(toSet());
        } catch (IOException e) {
            LOG.debug("going by the kubelet's list alone: {}", e.toString());
            return Stream.empty();
        }
        List<NodePod> pods = uids.isEmpty() ? List.of() : view.nodePods();
        return pods.stream()
                .filter(pod -> !pod.finished() && uids.contains(pod.uid()))
                .map(pod -> pod.namespace() + "/" + pod.name());
    }

    /** The kubelet lists no device of a plain init container, and none at all just after it has restarted. */
    private Stream<Listed> unlisted(Set<String> known) {
        List<ContainerDevices> entries;
        try {
            entries = kubeletCheckpoint.containerDevices().stream()
                    .filter(entry -> view.isVendors(entry.resource()) && folders.mayRunAny(List.of(entry.podUid())))
                    .filter(entry -> sources(entry).map(PluginAllocation::stem).noneMatch(known::contains))
                    .toList();
        } catch (IOException e) {
            // There is no such file before the first plugin, and its format is not an API.
            LOG.debug("going by the kubelet's list alone: {}", e.toString());
            return Stream.empty();
        }
        List<NodePod> pods = entries.isEmpty() ? List.of() : view.nodePods();
        return pods.stream()
                .filter(pod -> !pod.finished())
                .flatMap(pod -> entries.stream()
                        .filter(entry -> entry.podUid().equals(pod.uid()))
                        .flatMap(PodAdopter::sources)
                        .map(source -> new Listed(pod.namespace(), pod.name(), source)));
    }

    private static Stream<FromPlugin> sources(ContainerDevices entry) {
        return entry.ids().stream().map(id -> new FromPlugin(entry.resource(), id));
    }
}
