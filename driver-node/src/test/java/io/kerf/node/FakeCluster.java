package io.kerf.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestAllocationResult;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimConsumerReference;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.CustomResourceDefinitionContext;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.mockwebserver.crud.AttributeSet;
import io.fabric8.mockwebserver.http.MockResponse;
import io.fabric8.mockwebserver.http.RecordedRequest;
import io.kerf.api.device.PciAddress;
import io.kerf.kube.v1alpha1.Conditions;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.mockapi.MockApiServer;
import io.kerf.node.kubelet.wire.Claim;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** An in-memory API server with one Node. */
final class FakeCluster implements AutoCloseable {
    static final String NODE = "node-1";

    /** The agent writes to the Node too, so an edit that names a resource version could conflict. */
    private static final PatchContext MERGE = PatchContext.of(PatchType.JSON_MERGE);

    /** Every request so far, as method and path. */
    final List<String> requests = new CopyOnWriteArrayList<>();

    /** Answers every request as an API server does before it has seen the agent's role. */
    volatile boolean forbidding;

    volatile boolean refusingDeletions;

    volatile boolean hidingPods;

    /** Answers as an API server without resource.k8s.io does. */
    volatile boolean lacksDra;

    /** Told of each request, as method and path, before it is answered. */
    volatile Consumer<String> beforeRequest = _ -> {};

    final KubernetesClient client;
    private final MockApiServer server;

    FakeCluster() {
        server = new MockApiServer(new Store());
        client = server.client();
        client.resource(new NodeBuilder()
                        .withNewMetadata()
                        .withName(NODE)
                        .addToLabels("zone", "a")
                        .endMetadata()
                        .build())
                .create();
    }

    /** Creates a claim to which the scheduler gave these devices of the node. */
    Claim allocate(String name, String... devices) {
        return store(Allocated.claim(
                name,
                Stream.of(devices)
                        .map(device -> Allocated.result("gpu", device))
                        .toList(),
                List.of()));
    }

    Claim allocateWithAdminAccess(String name, String device) {
        DeviceRequestAllocationResult result =
                Allocated.result("gpu", device).edit().withAdminAccess(true).build();
        return store(Allocated.claim(name, List.of(result), List.of()));
    }

    Claim store(ResourceClaim claim) {
        ResourceClaim stored = client.resource(claim).create();
        stored.setStatus(claim.getStatus());
        client.resource(stored).updateStatus();
        return Claim.newBuilder()
                .setNamespace(claim.getMetadata().getNamespace())
                .setName(claim.getMetadata().getName())
                .setUid(stored.getMetadata().getUid())
                .build();
    }

    /** Creates the pod, as the claims' only user. */
    void reserve(Pod pod, Claim... claims) {
        String uid = client.resource(pod).create().getMetadata().getUid();
        var user = new ResourceClaimConsumerReference("", pod.getMetadata().getName(), "pods", uid);
        for (Claim claim : claims) {
            client.resources(ResourceClaim.class)
                    .inNamespace(claim.getNamespace())
                    .withName(claim.getName())
                    .editStatus(stored -> {
                        stored.getStatus().setReservedFor(List.of(user));
                        return stored;
                    });
        }
    }

    void reallocate(Claim claim, String device) {
        client.resources(ResourceClaim.class)
                .inNamespace(claim.getNamespace())
                .withName(claim.getName())
                .editStatus(stored -> {
                    stored.getStatus()
                            .getAllocation()
                            .getDevices()
                            .setResults(List.of(Allocated.result("gpu", device)));
                    return stored;
                });
    }

    Node node() {
        return client.nodes().withName(NODE).get();
    }

    Map<String, String> nodeLabels() {
        return node().getMetadata().getLabels();
    }

    /** Null removes the label. */
    void label(String key, String value) {
        ObjectNode patch = JsonMapper.shared().createObjectNode();
        patch.putObject("metadata").putObject("labels").put(key, value);
        client.nodes().withName(NODE).patch(MERGE, patch.toString());
    }

    void setCapacity(String resource, String amount) {
        ObjectNode patch = JsonMapper.shared().createObjectNode();
        patch.putObject("status").putObject("capacity").put(resource, amount);
        client.nodes().withName(NODE).subresource("status").patch(MERGE, patch.toString());
    }

    void setKubeletVersion(String version) {
        ObjectNode patch = JsonMapper.shared().createObjectNode();
        patch.putObject("status").putObject("nodeInfo").put("kubeletVersion", version);
        client.nodes().withName(NODE).subresource("status").patch(MERGE, patch.toString());
    }

    List<PhysicalGPU> gpus() {
        return client.resources(PhysicalGPU.class).list().getItems();
    }

    PhysicalGPU gpu(PciAddress gpu) {
        return client.resources(PhysicalGPU.class)
                .withName(PhysicalGPU.name(NODE, gpu))
                .get();
    }

    /** Waits until the GPU has a status that passes the assertions. */
    void awaitStatus(PciAddress gpu, Consumer<PhysicalGPUStatus> assertions) {
        TestNode.eventually(() -> {
            PhysicalGPU object = gpu(gpu);
            assertThat(object).isNotNull();
            assertThat(object.getStatus()).isNotNull().satisfies(assertions);
        });
    }

    void awaitCondition(PciAddress gpu, String type, String value, String messagePart) {
        awaitStatus(
                gpu,
                status -> assertThat(Conditions.find(status.conditions(), type)).hasValueSatisfying(condition -> {
                    assertThat(condition.getStatus()).isEqualTo(value);
                    assertThat(condition.getMessage()).contains(messagePart);
                }));
    }

    @Override
    public void close() {
        server.close();
    }

    private final class Store extends KubernetesCrudDispatcher {
        Store() {
            super(Stream.of(PhysicalGPU.class, Node.class, ResourceClaim.class)
                    .map(type -> new CustomResourceDefinitionContext.Builder()
                            .withGroup(HasMetadata.getGroup(type))
                            .withVersion(HasMetadata.getVersion(type))
                            .withKind(HasMetadata.getKind(type))
                            .withPlural(HasMetadata.getPlural(type))
                            .withStatusSubresource(true)
                            .build())
                    .toList());
        }

        @Override
        public MockResponse dispatch(RecordedRequest request) {
            requests.add(request.getMethod() + " " + request.getPath());
            beforeRequest.accept(request.getMethod() + " " + request.getPath());
            if (lacksDra && request.getPath().startsWith("/apis/resource.k8s.io")) {
                return new MockResponse().setResponseCode(404);
            }
            boolean refused = forbidding
                    || (hidingPods && request.getPath().startsWith("/api/v1/pods"))
                    || (refusingDeletions && request.getMethod().equals("DELETE"));
            return refused ? new MockResponse().setResponseCode(403) : super.dispatch(request);
        }

        /** Left alone, the store would keep a label or a resource that a merge patch set to null. */
        @Override
        public void processEvent(
                String path, AttributeSet ofPath, AttributeSet before, GenericKubernetesResource object, String state) {
            String stored = state;
            if (state != null && path.startsWith("/api/v1/nodes/")) {
                JsonNode node = JsonMapper.shared().readTree(state);
                for (String map : List.of("/metadata/labels", "/status/capacity", "/status/allocatable")) {
                    if (node.at(map) instanceof ObjectNode entries) {
                        entries.removeNulls();
                    }
                }
                stored = node.toString();
            }
            super.processEvent(path, ofPath, before, object, stored);
        }

        /** The watch of the pods that have not ended is told of every pod. */
        @Override
        public MockResponse handleWatch(String path) {
            return super.handleWatch(path.replaceFirst("fieldSelector=spec[^&]*Succeeded[^&]*&?", ""));
        }

        /** The store knows no field selectors on a spec, so these lists hold every slice. */
        @Override
        public MockResponse handleGet(String path) {
            return super.handleGet(path.replaceFirst("fieldSelector=spec[^&]*&?", ""));
        }
    }
}
