package io.kerf.controller.eviction;

import static io.kerf.api.device.DeviceName.exclusive;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.version;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.Snapshots.rule;
import static io.kerf.controller.Snapshots.snapshot;
import static io.kerf.controller.Snapshots.tainted;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.mockwebserver.http.MockResponse;
import io.fabric8.mockwebserver.http.RecordedRequest;
import io.kerf.api.device.DeviceId;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.MockServers;
import io.kerf.controller.Snapshots;
import io.kerf.controller.cache.Live;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.mockapi.MockApiServer;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DeviceTaintReconcilerTest {
    private static final String BY_NAME = "{resource.kubernetes.io/extended-resource-claim: 'true'}";
    private static final List<Gpu> GPUS = tainted(
            node(H100, 3),
            rule("drain", exclusive(whole(0)), "drain:NoExecute"),
            rule("hold", exclusive(whole(1)), "hold:NoSchedule"));

    private final List<String> asked = new CopyOnWriteArrayList<>();
    private List<Gpu> gpus = GPUS;
    private Instant now = Instant.EPOCH;

    @AutoClose
    private final MockApiServer server = MockServers.start(new KubernetesCrudDispatcher() {
        @Override
        public MockResponse dispatch(RecordedRequest request) {
            if (!request.getPath().endsWith("/eviction")) {
                return super.dispatch(request);
            }
            asked.add(request.getPath().replaceAll(".*/pods/|/eviction", ""));
            return new MockResponse().setResponseCode(asked.getLast().equals("budgeted") ? 429 : 201);
        }
    });

    private AllocatedClaim pod(String name, String node, String annotations, DeviceId device) {
        return pod(name, node, annotations, device.name());
    }

    /** {@code device} may go on with further fields of its result. */
    private AllocatedClaim pod(String name, String node, String annotations, String device) {
        Pod pod = server.client()
                .resource(new PodBuilder()
                        .withNewMetadata()
                        .withNamespace("team")
                        .withName(name)
                        .endMetadata()
                        .withNewSpec()
                        .withNodeName(node)
                        .endSpec()
                        .build())
                .create();
        return AllocatedClaim.of(Snapshots.claim(
                """
            metadata: {namespace: team, name: %1$s, uid: %1$s, annotations: %2$s}
            status:
              reservedFor: [{resource: pods, name: %1$s, uid: "%3$s"}]
              allocation: {devices: {results: [{request: gpu, driver: gpu.deckhouse.io, device: %4$s}]}}
            """.formatted(name, annotations, pod.getMetadata().getUid(), device)));
    }

    private Optional<Duration> reconcile(int minor, AllocatedClaim... claims) {
        return new DeviceTaintReconciler(
                        server.client(),
                        new Live<>(version(minor, 0)),
                        new Evictor(server.client()),
                        InstantSource.fixed(now))
                .reconcile(snapshot(gpus, claims));
    }

    @Test
    void itEvictsOnlyWhatKubernetesOverlooks() {
        AllocatedClaim[] claims = {
            pod("by-name", "node-1", BY_NAME, slot(0, "1g.10gb", 0)),
            pod("by-claim", "node-1", "{}", slot(0, "1g.10gb", 1)),
            pod("no-schedule", "node-1", BY_NAME, whole(1)),
            pod("untainted", "node-1", BY_NAME, whole(2))
        };

        assertThat(reconcile(38, claims)).isEmpty();
        assertThat(asked).isEmpty();

        assertThat(reconcile(37, claims)).isEmpty();
        assertThat(asked).containsExactly("by-name");
    }

    @Test
    void itEvictsTheSharesOfAGpuThatIsOutOfServiceUnlessTheyTolerateIt() {
        String shared = whole(0).name() + "-ts";
        AllocatedClaim[] claims = {
            pod("share", "node-1", "{}", shared),
            pod("tolerant", "node-1", "{}", shared + ", tolerations: [{key: drain, operator: Exists}]")
        };
        reconcile(38, claims);
        assertThat(asked).isEmpty();

        gpus = tainted(
                List.of(new Card(H100, 0).sick().build()), rule("drain", exclusive(whole(0)), "drain:NoExecute"));
        reconcile(38, claims);
        assertThat(asked).containsExactly("share");
    }

    @Test
    void itComesBackForAPodThatIsUnboundOrHasABudget() {
        assertThat(reconcile(36, pod("unbound", null, BY_NAME, whole(0)))).isPresent();
        assertThat(reconcile(36, pod("budgeted", "node-1", BY_NAME, whole(0)))).isPresent();
        assertThat(asked).containsExactly("budgeted");
    }

    @Test
    void aTaintThatIsDatedAheadEvictsOnlyThen() {
        now = Instant.EPOCH.minusSeconds(90);

        assertThat(reconcile(36, pod("early", "node-1", BY_NAME, whole(0)))).contains(Duration.ofSeconds(90));
        assertThat(asked).isEmpty();
    }
}
