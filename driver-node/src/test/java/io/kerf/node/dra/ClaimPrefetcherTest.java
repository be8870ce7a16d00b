package io.kerf.node.dra;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.kerf.api.state.Owner;
import io.kerf.kube.resource.Claim;
import io.kerf.node.cluster.PendingPod;
import io.kerf.node.kubelet.KubeletPods;
import io.kerf.node.prepare.ClaimException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.json.JsonMapper;

class ClaimPrefetcherTest {
    private static final Owner CLAIM = new Owner.Claim("team", "train", "uid-1");
    private static final PendingPod POD = new PendingPod("team", "pod-1", List.of("train"));
    private static final PendingPod SECOND = new PendingPod("team", "pod-2", List.of("train"));

    @TempDir
    Path kubelet;

    private final List<PendingPod> pending = new ArrayList<>(List.of(POD));
    private ClaimPrefetcher.Source server = (_, _) -> claim("gpus/node-1", "pod-1");
    private long now;
    private Path folders;
    private ClaimPrefetcher prefetcher;

    @BeforeEach
    void start() throws IOException {
        folders = Files.createDirectory(kubelet.resolve("pods"));
        prefetcher = new ClaimPrefetcher(
                (namespace, name) -> server.read(namespace, name),
                () -> pending,
                new KubeletPods(folders),
                "gpus/node-1",
                () -> now);
    }

    @Test
    void aClaimIsGivenOutOnceWhateverOtherPodsRunOrStart() throws IOException {
        Files.createDirectory(folders.resolve("running"));
        prefetcher.fetch(POD);
        pending.add(new PendingPod("other-team", "starting", List.of("train")));
        Files.createDirectory(folders.resolve("starting"));
        Files.createDirectory(folders.resolve("pod-1"));

        assertThat(prefetcher.take(CLAIM).map(Claim::owner)).contains((Owner.Claim) CLAIM);
        assertThat(prefetcher.take(CLAIM)).isEmpty();
    }

    @Test
    void notForAnotherClaimOfTheSameName() {
        prefetcher.fetch(POD);

        assertThat(prefetcher.take(new Owner.Claim("team", "train", "uid-2"))).isEmpty();
    }

    @Test
    void notOnceItsPodHasGoneForItMayHaveBeenAllocatedAgain() {
        prefetcher.fetch(POD);
        pending.set(0, SECOND);

        assertThat(prefetcher.take(CLAIM)).isEmpty();
    }

    @Test
    void notWhileTheKubeletHasAPodThatTheWatchHasNotShown() throws IOException {
        prefetcher.fetch(POD);
        Files.createDirectory(folders.resolve("pod-2"));

        assertThat(prefetcher.take(CLAIM)).isEmpty();
    }

    @Test
    void notForAPodThatWasBoundWhileItWasRead() {
        server = (_, _) -> {
            assertThat(folders.resolve("pod-2").toFile().mkdir()).isTrue();
            return claim("gpus/node-1", "pod-1");
        };
        prefetcher.fetch(POD);

        assertThat(prefetcher.take(CLAIM)).isEmpty();
    }

    @Test
    void aSharedClaimOnlyWithAllItsPods() {
        prefetcher.fetch(POD);
        pending.add(SECOND);
        assertThat(prefetcher.take(CLAIM)).isEmpty();

        server = (_, _) -> claim("gpus/node-1", "pod-1", "pod-2");
        prefetcher.fetch(SECOND);
        assertThat(prefetcher.take(CLAIM)).isPresent();
    }

    @Test
    void notIfNoPodHeldItsAllocationInPlace() {
        server = (_, _) -> claim("gpus/node-1");
        prefetcher.fetch(POD);
        assertThat(prefetcher.take(CLAIM)).isEmpty();

        prefetcher.fetch(POD);
        pending.clear();
        assertThat(prefetcher.take(CLAIM)).isEmpty();
    }

    @Test
    void notAfterItsLifetime() {
        prefetcher.fetch(POD);
        now += ClaimPrefetcher.LIFETIME.toNanos();

        assertThat(prefetcher.take(CLAIM)).isEmpty();
    }

    @Test
    void notIfTheKubeletsPodsCannotBeSeen() throws IOException {
        prefetcher.fetch(POD);
        Files.delete(folders);

        assertThat(prefetcher.take(CLAIM)).isEmpty();
    }

    @Test
    void aClaimThatIsMissingUnreadOrOfAnotherPoolIsNotKept() {
        for (ClaimPrefetcher.Source source :
                List.<ClaimPrefetcher.Source>of((_, _) -> null, (_, _) -> claim("gpus/node-2", "pod-1"), (_, _) -> {
                    throw new ClaimException("no answer");
                })) {
            server = source;
            prefetcher.fetch(POD);

            assertThat(prefetcher.take(CLAIM)).isEmpty();
        }
    }

    @Test
    void aPodNamesClaimsInThreeWaysAndKeepsLittleElse() {
        Pod pod = JsonMapper.shared().readValue("""
            {"metadata": {"namespace": "team", "name": "job", "uid": "pod-1", "annotations": {"a": "ballast"}},
             "spec": {"containers": [{"name": "ballast"}],
                      "resourceClaims": [{"name": "a", "resourceClaimName": "named"},
                                         {"name": "b", "resourceClaimTemplateName": "template"}]},
             "status": {"resourceClaimStatuses": [{"name": "b", "resourceClaimName": "generated"}, {"name": "c"}],
                        "extendedResourceClaimStatus": {"resourceClaimName": "extended"}}}
            """, Pod.class);

        assertThat(PendingPod.of(pod))
                .isEqualTo(new PendingPod("team", "pod-1", List.of("named", "generated", "extended")))
                .isEqualTo(PendingPod.of(PendingPod.reduce(pod)));
        assertThat(PendingPod.reduce(pod).toString()).doesNotContain("ballast");
    }

    private static Claim claim(String pool, String... pods) {
        String reservedFor = Stream.of(pods)
                .map("{\"resource\": \"pods\", \"uid\": \"%s\"}"::formatted)
                .collect(joining(","));
        return Claim.parse("""
            {"metadata": {"namespace": "team", "name": "train", "uid": "uid-1"},
             "status": {"reservedFor": [%s], "allocation": {"devices": {"results": [
               {"request": "gpu", "driver": "gpu.deckhouse.io", "pool": "%s", "device": "gpu-0000-18-00-0"}]}}}}
            """.formatted(reservedFor, pool));
    }
}
