package io.kerf.node.deviceplugin;

import static java.util.stream.Collectors.toSet;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.api.state.Capacity;
import io.kerf.api.state.Conflict;
import io.kerf.api.state.GpuState;
import io.kerf.api.state.Tenant;
import io.kerf.api.state.Usage;
import io.kerf.kube.runtime.EventRecorder;
import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.checkpoint.CheckpointSnapshot;
import io.kerf.node.kubelet.Assignment;
import io.kerf.node.kubelet.DeviceManagerCheckpoint;
import io.kerf.node.kubelet.DeviceManagerCheckpoint.ContainerDevices;
import io.kerf.node.prepare.ClaimException;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/**
 * Lets a container with an MPS replica start once its device has no other tenant. Allocate names no pod, and a refusal
 * there would fail it, so the replica is only reserved until now. It has no CDI spec meanwhile, so the runtime refuses
 * the container even if the kubelet does not ask.
 */
final class PreStartHandler {
    /** The kubelet gives up after 30 s. */
    private static final Duration TIMEOUT = Duration.ofSeconds(25);

    private final NodeView view;
    private final PluginPreparer allocations;
    private final Predicate<String> hasSpec;
    private final DeviceManagerCheckpoint kubelet;
    private final EventRecorder events;
    private final InstantSource clock;
    private final MpsQueue queue = new MpsQueue();
    /** The reasons of the Events that each pod has had, by its UID. */
    private final Map<String, Set<String>> recorded = new ConcurrentHashMap<>();

    PreStartHandler(
            NodeView view,
            PluginPreparer allocations,
            Predicate<String> hasSpec,
            DeviceManagerCheckpoint kubelet,
            InstantSource clock) {
        this.view = view;
        this.allocations = allocations;
        this.hasSpec = hasSpec;
        this.kubelet = kubelet;
        this.events = EventRecorder.ofNode(view.client(), view.node().name());
        this.clock = clock;
    }

    /** Whether a container waits for a replica of this resource, which may no longer be offered. */
    boolean hasWaiting(String resource) {
        CheckpointSnapshot checkpoints = allocations.checkpoints();
        try {
            return checkpoints.all().stream().anyMatch(PreStartHandler::isWaiting)
                    && kubelet.containerDevices().stream()
                            .filter(each -> each.resource().equals(resource))
                            .flatMap(each -> replica(checkpoints, resource, each.ids()).stream())
                            .anyMatch(PreStartHandler::isWaiting);
        } catch (IOException notWrittenYet) {
            return false;
        }
    }

    private static boolean isWaiting(Checkpoint replica) {
        return replica.phase() == Checkpoint.Phase.WAITING;
    }

    /** A container that only restarts needs no API server. */
    void preStart(String resource, List<String> ids, boolean acrossNamespaces) throws ClaimException, IOException {
        Map<String, Integer> generations = allocations.generations();
        CheckpointSnapshot checkpoints = allocations.checkpoints();
        if (replica(checkpoints, resource, ids).filter(this::isUnready).isEmpty()) {
            return;
        }
        List<Pod> pods =
                view.pods().stream().filter(pod -> !NodePod.isFinished(pod)).toList();
        List<String> uids = pods.stream().map(PreStartHandler::kubeletUid).toList();
        queue.retainAll(uids);
        recorded.keySet().retainAll(uids);
        List<ContainerDevices> allocated = kubelet.containerDevices();
        Pod pod = podOf(resource, ids.getFirst(), allocated, pods);

        List<Checkpoint> replicas = new ArrayList<>();
        Map<String, List<DeviceName>> byContainer = new TreeMap<>();
        Set<String> withGpus = new HashSet<>();
        for (ContainerDevices each : allocated) {
            if (each.podUid().equals(kubeletUid(pod)) && view.isVendors(each.resource())) {
                withGpus.add(each.container());
                replica(checkpoints, each.resource(), each.ids()).ifPresent(found -> {
                    replicas.add(found);
                    byContainer
                            .computeIfAbsent(each.container(), _ -> new ArrayList<>())
                            .add(device(found));
                });
            }
        }
        List<Checkpoint> waiting =
                replicas.stream().filter(PreStartHandler::isWaiting).toList();
        // A pod that an earlier release has started comes back after a reboot.
        if (!waiting.isEmpty()) {
            checkContainers(pod, byContainer, withGpus);
        }
        Tenant tenant =
                acrossNamespaces ? null : new Tenant.Namespace(pod.getMetadata().getNamespace());

        if (tenant != null && !waiting.isEmpty()) {
            requireTurn(pod, tenant, waiting, checkpoints, pods);
        }
        // All of a pod's replicas at once, or two pods could each take a device that the other waits for.
        Deadline deadline = Deadline.after(TIMEOUT);
        for (Checkpoint replica :
                replicas.stream().distinct().filter(this::isUnready).toList()) {
            allocations.start(
                    new PluginPreparer.Seen(
                            replica, generations.getOrDefault(replica.owner().uid(), 0)),
                    NodePod.of(pod, view::isVendors),
                    tenant,
                    deadline);
        }
        queue.remove(kubeletUid(pod));
    }

    /** Empty also for a container that asks for several, and so never starts. */
    private static Optional<Checkpoint> replica(CheckpointSnapshot checkpoints, String resource, List<String> ids) {
        if (ids.size() != 1) {
            return Optional.empty();
        }
        String stem = PluginAllocation.stem(new Assignment.FromPlugin(resource, ids.getFirst()));
        return checkpoints.all().stream()
                .filter(checkpoint -> !checkpoint.released()
                        && PluginAllocation.stem(checkpoint.owner().uid()).equals(stem))
                .filter(checkpoint -> device(checkpoint).strategy() == Strategy.MPS)
                .findFirst();
    }

    private boolean isUnready(Checkpoint replica) {
        return isWaiting(replica) || !hasSpec.test(replica.owner().uid());
    }

    private static DeviceName device(Checkpoint replica) {
        return replica.devices().getFirst().device();
    }

    private static Pod podOf(String resource, String id, List<ContainerDevices> allocated, List<Pod> pods)
            throws ClaimException {
        Set<String> uids = allocated.stream()
                .filter(each -> each.resource().equals(resource) && each.ids().contains(id))
                .map(ContainerDevices::podUid)
                .collect(toSet());
        List<Pod> found =
                pods.stream().filter(pod -> uids.contains(kubeletUid(pod))).toList();
        if (found.size() != 1) {
            throw new ClaimException(
                    "cannot tell yet which pod has the MPS replica %s, and so whom it may share with".formatted(id));
        }
        return found.getFirst();
    }

    private void checkContainers(Pod pod, Map<String, List<DeviceName>> byContainer, Set<String> withGpus)
            throws ClaimException {
        Map<String, DeviceName> devices = new HashMap<>();
        for (var container : byContainer.entrySet()) {
            if (container.getValue().size() > 1) {
                String message =
                        "container \"%s\" has the MPS devices %s, but a process talks to one MPS daemon; use a container for each"
                                .formatted(container.getKey(), container.getValue());
                warn(pod, "MpsSeveralDevices", message);
                throw new ClaimException(message);
            }
            devices.put(container.getKey(), container.getValue().getFirst());
        }
        SharedMemoryCheck.Split split =
                SharedMemoryCheck.find(pod.getSpec(), devices, withGpus).orElse(null);
        if (split != null) {
            warn(pod, "MpsSharedMemory", split.message());
            if (split.declared()) {
                throw new ClaimException(split.message());
            }
        }
    }

    private void requireTurn(
            Pod pod, Tenant tenant, List<Checkpoint> waiting, CheckpointSnapshot checkpoints, List<Pod> pods)
            throws ClaimException {
        Set<DeviceName> devices = waiting.stream().map(PreStartHandler::device).collect(toSet());
        Optional<DeviceName> promised = queue.enqueue(
                new MpsQueue.Request(kubeletUid(pod), workload(pod), tenant, devices),
                device -> runsOn(workload(pod), device, checkpoints, pods),
                device -> checkpoints.usages().stream()
                        .anyMatch(usage -> usage.device().equals(device) && tenant.equals(usage.tenant())),
                clock.instant());
        for (Checkpoint replica : waiting) {
            var wanted = new Usage(replica.owner(), device(replica), Capacity.NONE, tenant);
            Optional<Conflict> conflict = GpuState.conflictOfTenants(wanted, checkpoints.usages());
            if (conflict.isPresent()) {
                throw held(
                        pod, "MpsDeviceInUse", wanted.device(), conflict.get().message());
            }
        }
        if (promised.isPresent()) {
            throw held(
                    pod,
                    "MpsDeviceQueued",
                    promised.get(),
                    "goes first to a pod of another namespace, which has waited longer; under MPS a device serves one namespace at a time");
        }
    }

    private static boolean runsOn(String workload, DeviceName device, CheckpointSnapshot checkpoints, List<Pod> pods) {
        return checkpoints.holdersOf(device).stream()
                .filter(checkpoint -> checkpoint.phase() == Checkpoint.Phase.PREPARED)
                .flatMap(checkpoint -> pods.stream()
                        .filter(pod ->
                                checkpoint.pods().contains(pod.getMetadata().getUid())))
                .anyMatch(pod -> workload(pod).equals(workload));
    }

    private ClaimException held(Pod pod, String reason, DeviceName device, String cause) {
        String message = "device %s %s. The pod starts by itself when its turn comes".formatted(device, cause);
        warn(pod, reason, message);
        return new ClaimException(message);
    }

    private void warn(Pod pod, String reason, String message) {
        if (recorded.computeIfAbsent(kubeletUid(pod), _ -> ConcurrentHashMap.newKeySet())
                .add(reason)) {
            events.warning(EventRecorder.about(pod), reason, message);
        }
    }

    /** The API server shows a static pod under another UID. */
    private static String kubeletUid(Pod pod) {
        return pod.getMetadata()
                .getAnnotations()
                .getOrDefault("kubernetes.io/config.mirror", pod.getMetadata().getUid());
    }

    /** The ReplicaSets of one Deployment differ only in the hash at the end of their names. */
    private static String workload(Pod pod) {
        ObjectMeta metadata = pod.getMetadata();
        String hash = metadata.getLabels().get("pod-template-hash");
        return metadata.getOwnerReferences().stream()
                .filter(owner -> Boolean.TRUE.equals(owner.getController()))
                .map(owner -> String.join(
                        "/",
                        metadata.getNamespace(),
                        owner.getKind(),
                        hash == null ? owner.getName() : owner.getName().replace("-" + hash, "")))
                .findFirst()
                .orElse(metadata.getUid());
    }
}
