package io.kerf.controller.visibility;

import static io.kerf.controller.Fixtures.gpuClass;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.kerf.api.Names;
import io.kerf.api.device.DeviceName;
import io.kerf.controller.Fixtures;
import io.kerf.controller.MockServers;
import io.kerf.controller.Snapshots;
import io.kerf.controller.admission.pod.Tolerations;
import io.kerf.controller.admission.quota.Quota;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.Live;
import io.kerf.controller.capacity.NodeAvailability;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.CatalogCache;
import io.kerf.controller.gpuclass.VendorSettings;
import io.kerf.controller.gpuquota.QuotaForecast.Fleet;
import io.kerf.controller.gpuquota.QuotaState;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.NodeSnapshot;
import io.kerf.controller.webhook.Webhooks;
import io.kerf.controller.webhook.server.WebhookServer;
import io.kerf.kube.resource.Claim;
import io.kerf.kube.runtime.Clients;
import io.kerf.kube.v1alpha1.GPUClass;
import io.kerf.kube.v1alpha1.GPUHold;
import io.kerf.kube.v1alpha1.GPUQuota;
import io.kerf.mockapi.MockApiServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The namespace {@code team} of a cluster in DRA mode, behind the real webhooks. Manifests are in flow style. */
final class AdvisedCluster implements AutoCloseable {
    static final String TEAM = "team";
    private static final KubernetesSerialization SERIALIZATION = Clients.serialization();

    final MockApiServer server = MockServers.start();
    final Map<String, Node> nodes = new TreeMap<>();
    final List<Claim> claims = new ArrayList<>();
    final List<Pod> waiting = new ArrayList<>();
    final List<GPUQuota> gpuQuotas = new ArrayList<>();
    final List<Quota> resourceQuotas = new ArrayList<>();
    final Map<String, GPUHold> holds = new HashMap<>();
    boolean cutsAnywhere = true;

    private final List<Gpu> gpus;
    private final CatalogCache catalogs;
    private final Webhooks webhooks;
    private final WebhookServer listener;

    AdvisedCluster(List<Gpu> gpus) throws Exception {
        this(gpus, VendorSettings.NONE);
    }

    AdvisedCluster(List<Gpu> gpus, VendorSettings vendors, GPUClass... classes) throws Exception {
        this.gpus = gpus;
        KubernetesClient client = server.client();
        gpus.forEach(gpu -> client.resource(Fixtures.object(gpu)).create());
        Stream.of(classes).forEach(each -> client.resource(each).create());
        client.resource(gpuClass("gpu", "{offers: [Whole, MIG, MPS, TimeSlicing]}"))
                .create();
        var watched = new GpuCache(client);
        watched.start();
        catalogs = new CatalogCache(client, watched, new Live<>(Fixtures.version(36, 3)), vendors);
        catalogs.start();
        webhooks = new Webhooks(
                client,
                "kerf",
                watched,
                catalogs,
                Tolerations.parse("[{\"key\": \"gpu\", \"operator\": \"Exists\"}]"),
                true);
        listener = webhooks.serve(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                () -> {
                    throw new IllegalStateException("nobody connects");
                },
                Optional.empty(),
                Optional::empty);
        reset();
    }

    void reset() {
        Stream.of(claims, waiting, gpuQuotas, resourceQuotas).forEach(List::clear);
        holds.clear();
        cutsAnywhere = true;
        gpus.forEach(gpu -> taint(gpu.node(), "[]"));
    }

    void taint(String node, String taints) {
        nodes.put(
                node,
                read("{metadata: {name: %s}, spec: {taints: %s}, status: {}}".formatted(node, taints), Node.class));
    }

    /** Reserved for the pod of the same name, which is also that pod's UID. */
    static Claim allocated(String namespace, String name, String node, DeviceName device, int percent) {
        return Snapshots.claim("""
            metadata: {namespace: %s, name: %2$s, uid: %2$s}
            status:
              reservedFor: [{resource: pods, name: %2$s, uid: %2$s}]
              allocation:
                devices:
                  results: [{driver: gpu.deckhouse.io, pool: gpus/%3$s, device: %4$s, request: gpu, consumedCapacity: {sharePercent: %5$d}}]
            """.formatted(namespace, name, node, device, percent));
    }

    NodeSnapshot snapshot(String node) {
        return Snapshots.snapshot(
                gpus.stream().filter(gpu -> gpu.node().equals(node)).toList(),
                claims.stream()
                        .filter(claim -> claim.results().stream()
                                .anyMatch(result -> result.getPool().equals(Names.pool(node))))
                        .map(AllocatedClaim::of)
                        .toArray(AllocatedClaim[]::new));
    }

    void gpuQuota(String memory, long usedMiB) {
        gpuQuotas.add(read(
                "{metadata: {name: budget}, spec: {memory: %s}, status: {observedGeneration: 1, waitingPods: 0, claims: [{name: a, uid: a, memoryMiB: %d}]}}"
                        .formatted(memory, usedMiB),
                GPUQuota.class));
    }

    DraAdvisor advisor() {
        Catalog catalog = catalogs.current().get();
        var fleet = new Fleet(
                catalog,
                List.of(),
                nodes.keySet().stream()
                        .map(node -> NodeAvailability.of(snapshot(node), catalog))
                        .toList(),
                node -> Optional.ofNullable(nodes.get(node)));
        return new DraAdvisor(
                fleet,
                List.copyOf(nodes.values()),
                () -> cutsAnywhere,
                new DraAdvisor.Namespace(
                        TEAM,
                        waiting,
                        _ -> Optional.empty(),
                        claims.stream()
                                .filter(claim -> claim.owner().namespace().equals(TEAM))
                                .toList(),
                        uid -> Optional.ofNullable(holds.get(uid)),
                        gpuQuotas.stream()
                                .map(quota -> QuotaState.of(quota, catalog))
                                .toList(),
                        new ResourceQuotaRoom(resourceQuotas),
                        webhooks.dryRunIn(TEAM)));
    }

    static ReviewedPod review(String yaml) {
        return ReviewedPod.parse(TEAM, Fixtures.yaml("---\n" + yaml));
    }

    static ReviewedPod withLimit(String line) {
        return review("pod: {spec: {containers: [{name: main, resources: {limits: {%s}}}]}}".formatted(line));
    }

    /** It has no node, and its UID is its name. */
    static Pod pod(String name, String limit, String spec, String status) {
        return read("""
            metadata: {namespace: team, name: %1$s, uid: %1$s, creationTimestamp: "2026-01-01T00:00:00Z"}
            spec: {%3$s containers: [{name: main, resources: {limits: {%2$s}, requests: {%2$s}}}]}
            status: {%4$s}
            """.formatted(name, limit, spec, status), Pod.class);
    }

    static <T> T read(String yaml, Class<T> type) {
        return SERIALIZATION.convertValue(Fixtures.yaml("---\n" + yaml), type);
    }

    @Override
    public void close() {
        listener.close();
        server.close();
    }
}
