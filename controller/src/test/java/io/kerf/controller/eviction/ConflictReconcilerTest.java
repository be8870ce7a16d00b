package io.kerf.controller.eviction;

import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.Fixtures.yaml;
import static io.kerf.controller.Snapshots.allocated;
import static io.kerf.controller.Snapshots.snapshot;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.mockwebserver.http.MockResponse;
import io.fabric8.mockwebserver.http.RecordedRequest;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.api.state.Tenant;
import io.kerf.controller.Fixtures;
import io.kerf.controller.MockServers;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.resource.Claim;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import io.kerf.mockapi.MockApiServer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConflictReconcilerTest {
    private static final DeviceName SHARED = new DeviceName(whole(0), Strategy.MPS);

    private final List<String> evictions = new CopyOnWriteArrayList<>();

    @AutoClose
    private final MockApiServer server = MockServers.start(new KubernetesCrudDispatcher() {
        @Override
        public MockResponse dispatch(RecordedRequest request) {
            if (!request.getPath().endsWith("/eviction")) {
                return super.dispatch(request);
            }
            evictions.add(request.getPath());
            return new MockResponse().setResponseCode(201);
        }
    });

    private final KubernetesClient client = server.client();

    @ParameterizedTest
    @CsvSource({"false, true, true", "true, false, true", "false, false, false"})
    void aPodBesideAnotherTenantIsEvictedUnlessItsClaimWouldTakeTheNextOneThereToo(
            boolean podsOwn, boolean hasSelector, boolean evicted) {
        String uid = client.resource("""
            apiVersion: v1
            kind: Pod
            metadata: {name: late, namespace: blue, ownerReferences: [{kind: ReplicaSet, controller: true}]}
            spec: {nodeName: node-1}
            status: {phase: Pending}
            """).create().getMetadata().getUid();
        Claim claim =
                Claim.parse(yaml("""
            metadata: {name: late, namespace: blue, uid: late, ownerReferences: [{uid: %s}]}
            spec:
              devices:
                requests:
                  - name: gpu
                    exactly: {capacity: {requests: {sharePercent: 10}}, selectors: [{cel: {expression: "%s"}}]}
            status: {reservedFor: [{resource: pods, name: late, uid: %s}]}
            """.formatted(podsOwn ? uid : "other", hasSelector ? Tenant.ATTRIBUTE : "true", uid))
                        .toString());
        var ready = AllocatedClaim.Binding.READY;
        Gpu gpu = new Fixtures.Card(H100, 0)
                .heldBy(new Holder(SHARED, "red", "share", "share"))
                .build();

        var _ = new ConflictReconciler(client, new Evictor(client))
                .reconcile(snapshot(
                        List.of(gpu),
                        allocated("red", "share", ready, 50, SHARED),
                        new AllocatedClaim(
                                claim,
                                allocated("blue", "late", ready, 10, SHARED).usages(),
                                ready)));

        assertThat(evictions).hasSize(evicted ? 1 : 0);
        assertThat(client.resources(Event.class).inNamespace("blue").list().getItems())
                .map(Event::getMessage)
                .singleElement()
                .asString()
                .contains(evicted ? "evicting" : "delete it and create it again");
    }
}
