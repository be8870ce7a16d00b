package io.kerf.node.plugin;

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
import io.kerf.node.cluster.Events;
import io.kerf.node.kubelet.PluginCheckpoint;
import io.kerf.node.kubelet.PluginCheckpoint.ContainerDevices;
import io.kerf.node.pods.Assignment;
import io.kerf.node.prepare.ClaimException;
import io.kerf.node.records.ClaimRecord;
import io.kerf.node.records.Ledger;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * Lets a container with an MPS replica start once its device has no other tenant. Allocate names no pod, and a refusal
 * there would fail it, so the replica is only reserved until now. It has no CDI spec meanwhile, so the runtime refuses
 * the container even if the kubelet does not ask.
 */
public final class PreStartHandler {
    /** The kubelet gives up after 30 s. */
    private static final Duration TIMEOUT = Duration.ofSeconds(25);

    private final Scene scene;
    private final Leases leases;
    private final Function<String, Boolean> hasSpec;
    private final PluginCheckpoint kubelet;
    private final Events events;
    private final InstantSource clock;
    private final MpsQueue queue = new MpsQueue();
    /** The reasons of the Events that each pod has had, by its UID. */
    private final Map<String, Set<String>> recorded = new ConcurrentHashMap<>();

    public PreStartHandler(
            Scene scene,
            Leases leases,
            Function<String, Boolean> hasSpec,
            PluginCheckpoint kubelet,
            InstantSource clock) {
        this.scene = scene;
        this.leases = leases;
        this.hasSpec = hasSpec;
        this.kubelet = kubelet;
        this.events = new Events(scene.client(), scene.node().name());
        this.clock = clock;
    }

    boolean hasWaiting() throws IOException {
        return leases.ledger().records().stream().anyMatch(record -> record.phase() == ClaimRecord.Phase.WAITING);
    }

    /** A container that only restarts needs no API server. */
    void preStart(String resource, List<String> ids, boolean acrossNamespaces) throws ClaimException, IOException {
        Ledger ledger = leases.ledger();
        if (replica(ledger, resource, ids).filter(this::isUnready).isEmpty()) {
            return;
        }
        List<Pod> pods =
                scene.pods().stream().filter(pod -> !Occupant.isFinished(pod)).toList();
        List<String> uids = pods.stream().map(PreStartHandler::kubeletUid).toList();
        queue.retainAll(uids);
        recorded.keySet().retainAll(uids);
        List<ContainerDevices> allocated = kubelet.containerDevices();
        Pod pod = podOf(resource, ids.getFirst(), allocated, pods);

        Map<String, ClaimRecord> replicas = new LinkedHashMap<>();
        Set<String> withGpus = new HashSet<>();
        for (ContainerDevices each : allocated) {
            if (each.podUid().equals(kubeletUid(pod)) && scene.isVendors(each.resource())) {
                withGpus.add(each.container());
                replica(ledger, each.resource(), each.ids()).ifPresent(found -> replicas.put(each.container(), found));
            }
        }
        checkSharedMemory(pod, replicas, withGpus);
        Tenant tenant =
                acrossNamespaces ? null : new Tenant.Namespace(pod.getMetadata().getNamespace());
        List<ClaimRecord> waiting = replicas.values().stream()
                .filter(each -> each.phase() == ClaimRecord.Phase.WAITING)
                .toList();
        if (tenant != null && !waiting.isEmpty()) {
            requireTurn(pod, tenant, waiting, ledger, pods);
        }
        // All of a pod's replicas at once, or two pods could each take a device that the other waits for.
        Deadline deadline = Deadline.after(TIMEOUT);
        for (ClaimRecord replica :
                replicas.values().stream().distinct().filter(this::isUnready).toList()) {
            leases.start(replica, Occupant.of(pod, scene::isVendors), tenant, deadline);
        }
        queue.remove(kubeletUid(pod));
    }

    /** Empty also for a container that asks for several, and so never starts. */
    private static Optional<ClaimRecord> replica(Ledger ledger, String resource, List<String> ids) {
        if (ids.size() != 1) {
            return Optional.empty();
        }
        String stem = Lease.stem(new Assignment.FromPlugin(resource, ids.getFirst()));
        return ledger.records().stream()
                .filter(record ->
                        !record.released() && Lease.stem(record.claim().uid()).equals(stem))
                .filter(record -> device(record).strategy() == Strategy.MPS)
                .findFirst();
    }

    private boolean isUnready(ClaimRecord replica) {
        return replica.phase() == ClaimRecord.Phase.WAITING
                || !hasSpec.apply(replica.claim().uid());
    }

    private static DeviceName device(ClaimRecord replica) {
        return replica.holds().getFirst().device();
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

    private void checkSharedMemory(Pod pod, Map<String, ClaimRecord> replicas, Set<String> withGpus)
            throws ClaimException {
        Map<String, DeviceName> devices = new HashMap<>();
        replicas.forEach((container, replica) -> devices.put(container, device(replica)));
        SharedMemoryCheck.Split split =
                SharedMemoryCheck.find(pod.getSpec(), devices, withGpus).orElse(null);
        // A pod that an earlier release has started comes back after a reboot.
        if (split != null && replicas.values().stream().anyMatch(each -> each.phase() == ClaimRecord.Phase.WAITING)) {
            warn(pod, "MpsSharedMemory", split.message());
            if (split.declared()) {
                throw new ClaimException(split.message());
            }
        }
    }

    private void requireTurn(Pod pod, Tenant tenant, List<ClaimRecord> waiting, Ledger ledger, List<Pod> pods)
            throws ClaimException {
        Set<DeviceName> devices = waiting.stream().map(PreStartHandler::device).collect(toSet());
        Optional<DeviceName> promised = queue.enqueue(
                new MpsQueue.Request(kubeletUid(pod), workload(pod), tenant, devices),
                (workload, device) -> runsOn(workload, device, ledger, pods),
                clock.instant());
        for (ClaimRecord replica : waiting) {
            var wanted = new Usage(replica.claim().owner(), device(replica), Capacity.NONE, tenant);
            Optional<Conflict> conflict = GpuState.conflictOfTenants(wanted, ledger.usages());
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

    private static boolean runsOn(String workload, DeviceName device, Ledger ledger, List<Pod> pods) {
        return ledger.holdersOf(device).stream()
                .filter(record -> record.phase() == ClaimRecord.Phase.PREPARED)
                .flatMap(record -> pods.stream()
                        .filter(pod -> record.pods().contains(pod.getMetadata().getUid())))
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
            events.warning(Events.about(pod), reason, message);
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
