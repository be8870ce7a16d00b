package io.kerf.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceAllocationConfiguration;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.kerf.kube.config.MpsTenantConfig;
import io.kerf.node.kubelet.wire.Claim;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** In DRA the node has the last word on which claims share an MPS daemon. */
class MpsTenantsIT extends WithSharedGpus {
    private static final String REFUSAL = "in use by another tenant";

    @BeforeEach
    void startNode() throws IOException {
        start("--gpus", "h100:1");
    }

    @Test
    void anotherNamespaceWaitsAlsoAfterARestartAndThenFindsNothing() throws IOException {
        Claim first = claim("red", "first", "plain");
        Claim other = claim("blue", "other", "plain");
        kubelet.prepare(first);
        Files.writeString(mounted(first, "/dev/shm").resolve("batch"), "red's");
        List<Long> daemon = daemons();

        assertThat(kubelet.tryPrepare(other)).contains(REFUSAL).doesNotContain("first");
        restartNode();
        assertThat(kubelet.tryPrepare(other)).contains(REFUSAL);

        kubelet.unprepare(first);
        kubelet.prepare(other);
        assertThat(mounted(other, "/dev/shm")).isEmptyDirectory();
        assertThat(daemons()).hasSize(1).isNotEqualTo(daemon);
    }

    @Test
    void onlyTheRequestsOwnClassLetsNamespacesShare() throws IOException {
        kubelet.prepare(claim("red", "first", "open", across("FromClass")));
        restartNode();

        kubelet.prepare(claim("blue", "trusted", "open", across("FromClass")));
        assertThat(kubelet.tryPrepare(claim("red", "own", "plain"))).contains(REFUSAL);
        assertThat(kubelet.tryPrepare(claim("blue", "borrowed", "plain", across("FromClass"))))
                .contains(REFUSAL);
        assertThat(kubelet.tryPrepare(claim("blue", "forged", "open", across("FromClaim"))))
                .contains("only a DeviceClass may have");
    }

    @Test
    void namespacesThatAnEarlierReleaseMixedArePreparedAgainAndLetNobodyIn() throws IOException {
        Claim red = claim("red", "first", "plain");
        Claim blue = claim("blue", "second", "plain");
        kubelet.prepare(red);
        stopNode();
        Files.writeString(
                node.record(blue),
                Files.readString(node.record(red))
                        .replace(red.getUid(), blue.getUid())
                        .replace("\"red\"", "\"blue\"")
                        .replace("first", "second"));
        restartNode();

        kubelet.prepare(red, blue);
        assertThat(kubelet.tryPrepare(claim("red", "third", "plain"))).contains(REFUSAL);
    }

    @Test
    void aDaemonWhoseCheckpointIsLostIsNotInherited() throws IOException {
        Claim first = claim("red", "first", "plain");
        kubelet.prepare(first);
        Files.writeString(mounted(first, "/dev/shm").resolve("batch"), "red's");
        List<Long> daemon = daemons();
        stopNode();
        Files.delete(node.record(first));
        Files.delete(node.cdi.resolve("gpu.deckhouse.io-record_" + first.getUid() + ".copy"));
        restartNode();

        Claim next = claim("blue", "next", "plain");
        kubelet.prepare(next);

        assertThat(mounted(next, "/dev/shm")).isEmptyDirectory();
        assertThat(daemons()).hasSize(1).isNotEqualTo(daemon);
    }

    private static DeviceAllocationConfiguration across(String source) {
        return Allocated.opaque(source, new MpsTenantConfig("open", "trusting").write());
    }

    private Claim claim(String namespace, String name, String deviceClass, DeviceAllocationConfiguration... configs) {
        ResourceClaim claim = Allocated.claim(name, List.of(Allocated.share("gpu", MPS, 10)), List.of(configs));
        claim.getMetadata().setNamespace(namespace);
        return cluster.store(Allocated.withRequests(claim, Allocated.request("gpu", deviceClass)));
    }
}
