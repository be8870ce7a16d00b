package io.kerf.training;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.dsl.base.CustomResourceDefinitionContext;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.mockwebserver.dsl.HttpMethod;
import io.fabric8.mockwebserver.http.Buffer;
import io.fabric8.mockwebserver.http.Headers;
import io.fabric8.mockwebserver.http.MockResponse;
import io.fabric8.mockwebserver.http.RecordedRequest;
import io.fabric8.mockwebserver.vertx.HttpServerRequestHandler;
import io.kerf.api.Names;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.node.kubelet.wire.Claim;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerOptions;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** An API server in memory. It speaks TLS and HTTP/2 as a real one does, since they take many of the classes. */
final class ApiServer implements AutoCloseable {
    static final String NODE = "node-1";

    private final Vertx vertx = Vertx.vertx();
    private final SelfSigned identity;
    private final int port;
    private final KubernetesCrudDispatcher store = new KubernetesCrudDispatcher(
            Stream.of(PhysicalGPU.class).map(ApiServer::withStatus).toList());

    ApiServer(SelfSigned identity) {
        this.identity = identity;
        // fabric8's own server around this store would not offer HTTP/2.
        port = vertx.createHttpServer(
                        new HttpServerOptions().setSsl(true).setUseAlpn(true).setKeyCertOptions(identity.key()))
                .requestHandler(new HttpServerRequestHandler(vertx) {
                    @Override
                    protected MockResponse onHttpRequest(RecordedRequest request) {
                        return store.dispatch(request);
                    }
                })
                .listen(0, "localhost")
                .await()
                .actualPort();
        create("/api/v1/nodes", """
            {"apiVersion": "v1", "kind": "Node",
             "metadata": {"name": "%s", "labels": {"kubernetes.io/os": "linux"}, "managedFields": [
               {"manager": "kubelet", "operation": "Update", "fieldsType": "FieldsV1", "fieldsV1": {"f:spec": {}}}]},
             "spec": {"taints": [{"key": "gpu", "effect": "NoSchedule"}]},
             "status": {"capacity": {"cpu": "64", "memory": "512Gi"}, "allocatable": {"cpu": "63500m"},
               "conditions": [{"type": "Ready", "status": "True"}], "nodeInfo": {"kubeletVersion": "v1.34.3"}}}
            """.formatted(NODE));
    }

    private static CustomResourceDefinitionContext withStatus(Class<? extends HasMetadata> type) {
        return new CustomResourceDefinitionContext.Builder()
                .withGroup(HasMetadata.getGroup(type))
                .withVersion(HasMetadata.getVersion(type))
                .withKind(HasMetadata.getKind(type))
                .withPlural(HasMetadata.getPlural(type))
                .withStatusSubresource(true)
                .build();
    }

    /** What leads a client here, and nowhere else. */
    Map<String, String> environment() {
        return Map.of(
                "KUBERNETES_MASTER", "https://localhost:" + port,
                "KUBERNETES_CERTS_CA_FILE", identity.certificate().toString(),
                "KUBERNETES_AUTH_TOKEN", "training",
                "KUBERNETES_AUTH_TRYKUBECONFIG", "false",
                "KUBERNETES_AUTH_TRYSERVICEACCOUNT", "false");
    }

    /** A claim that the scheduler has given the device, for a pod of the same name. */
    Claim allocate(String name, String device) {
        JsonNode claim = create("/apis/resource.k8s.io/v1/namespaces/team/resourceclaims", """
            {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim",
             "metadata": {"namespace": "team", "name": "%1$s"},
             "spec": {"devices": {"requests": [
               {"name": "gpu", "exactly": {"deviceClassName": "gpu", "allocationMode": "ExactCount", "count": 1}}]}},
             "status": {"reservedFor": [{"resource": "pods", "name": "%1$s", "uid": "%1$s"}],
               "allocation": {"devices": {"results": [
                 {"request": "gpu", "driver": "%2$s", "pool": "%3$s", "device": "%4$s"}]}}}}
            """.formatted(
                        name, Names.DRIVER, Names.pool(NODE), device));
        create("/api/v1/namespaces/team/pods", """
            {"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "team", "name": "%1$s"},
             "spec": {"nodeName": "%2$s", "resourceClaims": [{"name": "gpu", "resourceClaimName": "%1$s"}],
               "containers": [{"name": "main", "env": [{"name": "A"}], "resources": {"claims": [{"name": "gpu"}]}}]},
             "status": {"phase": "Pending", "conditions": [{"type": "PodScheduled", "status": "True"}]}}
            """.formatted(name, NODE));
        return Claim.newBuilder()
                .setNamespace("team")
                .setName(name)
                .setUid(claim.at("/metadata/uid").asString())
                .build();
    }

    /** How many holders the node's PhysicalGPUs name. */
    int holders() {
        String list = store.handleGet("/apis/gpu.deckhouse.io/v1alpha1/physicalgpus")
                .getBody()
                .readUtf8();
        return JsonMapper.shared()
                .readTree(list)
                .path("items")
                .valueStream()
                .mapToInt(gpu -> gpu.at("/status/holders").size())
                .sum();
    }

    private JsonNode create(String path, String object) {
        RecordedRequest request = new RecordedRequest(
                "HTTP/1.1", HttpMethod.POST, path, Headers.builder().build(), new Buffer().writeUtf8(object));
        return JsonMapper.shared().readTree(store.dispatch(request).getBody().readUtf8());
    }

    @Override
    public void close() {
        vertx.close().await();
    }
}
