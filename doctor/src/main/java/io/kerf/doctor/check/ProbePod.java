package io.kerf.doctor.check;

import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.PodResource;
import io.kerf.api.device.DeviceName;
import io.kerf.api.host.Finding;
import io.kerf.api.state.PreparedShare;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.doctor.check.PodRequest.ByClaim;
import io.kerf.doctor.probe.ProbeProcess;
import io.kerf.doctor.probe.ProbeResult;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One probe's pod, from its creation until its device is free again. */
final class ProbePod {
    private static final Duration POLL = Duration.ofMillis(300);

    /** A share's fence comes down four seconds after it. Another pod may keep a device off the slices for good. */
    private static final Duration REPUBLISHED = Duration.ofSeconds(15);

    /** The kubelet would try again, but only after a minute. */
    private static final Set<String> FAILURES = Set.of("FailedPrepareDynamicResources", "Failed");

    private static final Set<String> BUSY =
            Set.of("GPUsInUse", "GPUsFragmented", "GPUsHeld", "GPUsBeingFreed", "DeviceConflict");

    private final CheckedNode node;
    private final ProbeManifests manifests;
    private final KubernetesClient client;
    private final PodResource pod;

    ProbePod(CheckedNode node, ProbeManifests manifests) {
        this.node = node;
        this.manifests = manifests;
        this.client = node.client();
        this.pod = client.pods().withName(manifests.name());
    }

    /** Has a note and nothing else if another pod took the device first. */
    List<Finding> run() throws InterruptedException {
        List<String> published = publishedNames();
        List<Finding> findings = new ArrayList<>();
        try {
            if (manifests.request().source() instanceof ByClaim source) {
                client.resource(manifests.claim(source)).create();
            }
            client.resource(manifests.pod()).create();
            findings.addAll(await(manifests.timeout(), this::outcome)
                    .orElseGet(() -> failed("has no result after %d s"
                            .formatted(manifests.timeout().toSeconds()))));
        } catch (KubernetesClientException e) {
            String cause =
                    e.getStatus() == null ? e.getMessage() : e.getStatus().getMessage();
            findings.add(Finding.problem("pod", "APIError", "the API server answered: " + cause));
        } finally {
            pod.delete();
            if (node.dra()) {
                client.resources(ResourceClaim.class).withName(manifests.name()).delete();
            }
        }
        if (await(manifests.timeout(), () -> Optional.of(true).filter(_ -> isReleased()))
                .isEmpty()) {
            findings.add(Finding.problem(
                    "release",
                    "NotReleased",
                    "the pod was deleted, but its GPU is still held, or in another MIG mode"));
        }
        await(REPUBLISHED, () -> Optional.of(publishedNames()).filter(names -> names.containsAll(published)));
        return findings;
    }

    /** Empty while it is too early to tell. */
    private Optional<List<Finding>> outcome() {
        Pod now = pod.get();
        if (now == null || now.isMarkedForDeletion()) {
            return skipped("the pod was preempted, evicted or deleted");
        }
        boolean ended = Set.of("Failed", "Succeeded").contains(now.getStatus().getPhase());
        if (now.getStatus().getContainerStatuses().stream()
                        .anyMatch(each -> each.getState().getWaiting() == null)
                && !"ContainerStatusUnknown".equals(endReason(now))) {
            String log = pod.inContainer("probe").getLog();
            Optional<ProbeResult> result = ProbeResult.in(log);
            if (result.isPresent()) {
                return judge(result.get())
                        .or(() -> Optional.of(ended)
                                .filter(over -> over)
                                .map(_ -> failed("ran, but no PhysicalGPU named it as a holder")));
            }
            return ended
                    ? Optional.of(
                            failed("ended with no result (%s): %s".formatted(endReason(now), ProbeProcess.quote(log))))
                    : Optional.empty();
        }
        if (ended) {
            return Optional.of(failed("was not started: " + now.getStatus().getMessage()));
        }
        List<Event> events = warnings();
        if (events.stream().map(Event::getReason).anyMatch(BUSY::contains)
                || (now.getSpec().getNodeName() == null && isTaken())) {
            return skipped("another pod took the device first");
        }
        return events.stream().anyMatch(ProbePod::isFailure) ? Optional.of(failed("does not start")) : Optional.empty();
    }

    /** A kubelet may ask for a claim before the API server's authorizer knows of its pod, which is no fault of the node. */
    static boolean isFailure(Event event) {
        return FAILURES.contains(event.getReason())
                && !Objects.toString(event.getMessage(), "").contains("fetch ResourceClaim");
    }

    private Optional<List<Finding>> judge(ProbeResult result) {
        for (Gpu gpu : node.gpus()) {
            for (Holder holder : ownHolders(gpu).toList()) {
                String uuid =
                        holder.device().hardware().slot() == null ? gpu.state().uuid() : holder.partitionUUID();
                if (uuid != null) {
                    return Optional.of(judge(new NodeDevice(gpu, holder.device()), uuid, holder.shares(), result));
                }
            }
        }
        return Optional.empty();
    }

    private List<Finding> judge(NodeDevice device, String uuid, List<PreparedShare> shares, ProbeResult result) {
        PodRequest request = manifests.request();
        String allocation = "%s got %s".formatted(request.source(), device.name());
        if (request.devices().stream().noneMatch(asked -> asked.name().equals(device.name()))) {
            return List.of(Finding.problem("allocation", "WrongDevice", allocation + ", which it did not ask for"));
        }
        return Stream.concat(
                        Stream.of(Finding.ok("allocation", allocation)),
                        PodFindings.of(request, device, uuid, shares, result).stream())
                .toList();
    }

    /** In Device Plugin mode a holder has its pod's name, which is also that of the claim in DRA mode. */
    private Stream<Holder> ownHolders(Gpu gpu) {
        return gpu.holders().stream()
                .filter(holder -> holder.namespace().equals(client.getNamespace())
                        && holder.claim().equals(manifests.name()));
    }

    /** The pod is read again last, since the holder may be its own if it has been bound meanwhile. */
    private boolean isTaken() {
        List<Gpu> gpus = node.gpus();
        List<NodeDevice> devices = manifests.request().devices().stream()
                .flatMap(device -> gpus.stream()
                        .filter(gpu -> gpu.name().equals(device.gpu().name()))
                        .map(gpu -> new NodeDevice(gpu, device.name())))
                .toList();
        return !devices.isEmpty()
                && devices.stream().noneMatch(NodeDevice::isIdle)
                && Optional.ofNullable(pod.get())
                        .map(now -> now.getSpec().getNodeName())
                        .isEmpty();
    }

    private boolean isReleased() {
        return pod.get() == null
                && node.gpus().stream()
                        .allMatch(gpu -> ownHolders(gpu).findAny().isEmpty() && hasItsMigMode(gpu));
    }

    private boolean hasItsMigMode(Gpu gpu) {
        return !gpu.holders().isEmpty()
                || manifests.request().devices().stream()
                        .map(NodeDevice::gpu)
                        .filter(before -> before.name().equals(gpu.name())
                                && before.holders().isEmpty())
                        .allMatch(before ->
                                before.state().partitioned() == gpu.state().partitioned());
    }

    private List<String> publishedNames() {
        return node.published().stream()
                .map(Device::getName)
                .filter(name -> DeviceName.parse(name).isPresent())
                .toList();
    }

    private static String endReason(Pod pod) {
        return pod.getStatus().getContainerStatuses().stream()
                .map(ContainerStatus::getState)
                .flatMap(state -> Stream.ofNullable(state.getTerminated()))
                .map(end -> Objects.toString(end.getReason(), ""))
                .collect(Collectors.joining());
    }

    private List<Event> warnings() {
        return client.v1()
                .events()
                .withField("involvedObject.name", manifests.name())
                .withField("type", "Warning")
                .list()
                .getItems();
    }

    private List<Finding> failed(String what) {
        String events = warnings().stream()
                .map(event -> "; %s: %s".formatted(event.getReason(), event.getMessage()))
                .distinct()
                .collect(Collectors.joining());
        return List.of(Finding.problem("pod", "PodFailed", "the pod " + what + events));
    }

    private static Optional<List<Finding>> skipped(String why) {
        return Optional.of(List.of(Finding.note("skipped", why)));
    }

    private static <T> Optional<T> await(Duration timeout, Supplier<Optional<T>> condition)
            throws InterruptedException {
        Instant deadline = Instant.now().plus(timeout);
        Optional<T> found = condition.get();
        while (found.isEmpty() && Instant.now().isBefore(deadline)) {
            Thread.sleep(POLL);
            found = condition.get();
        }
        return found;
    }
}
