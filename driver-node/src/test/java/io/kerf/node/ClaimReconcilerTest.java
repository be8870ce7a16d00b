package io.kerf.node;

import static io.kerf.node.TestNode.OTHER_WHOLE;
import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.eventually;
import static io.kerf.node.TestNode.mig;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.kerf.api.device.DeviceId;
import io.kerf.node.kubelet.wire.Claim;
import io.kerf.node.prepare.ClaimReconciler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;

class ClaimReconcilerTest extends WithFakeGpus {
    private static final String PART = mig("1g10gb-at0");

    private final Map<String, Path> podsByName = new HashMap<>();

    @BeforeEach
    void boot() throws IOException {
        node.period = Duration.ofMillis(20);
        Files.createDirectories(node.bootId.getParent());
        Files.writeString(node.bootId, "first");
        Files.createDirectories(node.pods);
        node.start(adapter);
    }

    @Test
    void aSpecAndAPartitionThatVanishAreMadeAgainWithoutTheApiServer() throws IOException {
        Claim claim = run("train", PART);
        awaitAudits(2);
        cluster.forbidding = true;
        adapter.partitions.clear();
        adapter.partitioned.clear();
        Files.delete(node.spec(claim));
        eventually(() -> {
            assertThat(node.spec(claim)).exists();
            assertThat(adapter.partitions).containsExactly(DeviceId.of(PART));
        });
        kubelet.unprepare(claim);
        assertNothingRemains();
    }

    @Test
    void whatAFirstPrepareHasYetToMakeIsNotLoggedAsMissing() throws IOException {
        List<String> log = new CopyOnWriteArrayList<>();
        var appender = new AppenderBase<ILoggingEvent>() {
            @Override
            protected void append(ILoggingEvent event) {
                log.add(event.getFormattedMessage());
            }
        };
        appender.start();
        var logger = (Logger) LoggerFactory.getLogger(ClaimReconciler.class);
        logger.addAppender(appender);
        try {
            var slow = new CompletableFuture<Void>();
            adapter.hangs.put("createPartition", slow);
            Claim claim = cluster.allocate("train", PART);
            cluster.requests.clear();
            CompletableFuture<Void> prepare =
                    CompletableFuture.runAsync(() -> kubelet.prepare(claim), Thread::startVirtualThread);
            // The prepare reads the claim, and then the reconciler does, having found its checkpoint.
            eventually(() -> assertThat(cluster.requests)
                    .filteredOn(request -> request.endsWith("resourceclaims/train"))
                    .hasSizeGreaterThan(1));
            slow.complete(null);
            prepare.join();
            awaitAudits(2);
            assertThat(log).noneMatch(line -> line.contains("missing"));

            eventually(() -> {
                // An audit that is under way may write the spec again without having seen it gone.
                Files.deleteIfExists(node.spec(claim));
                assertThat(log).anyMatch(line -> line.contains("missing"));
            });
        } finally {
            logger.detachAppender(appender);
        }
    }

    @Test
    void aSpecThatIsOutOfDateIsWrittenAgain() throws IOException {
        Claim claim = run("train", WHOLE);
        String right = Files.readString(node.spec(claim));
        Files.writeString(node.spec(claim), right.replace("DRIVER=acme", "DRIVER=old"));
        eventually(() -> assertThat(node.spec(claim)).hasContent(right));
    }

    @Test
    void aSoundClaimCostsNoRequestAndNoWrite() throws IOException {
        Claim claim = run("train", PART);
        awaitAudits(2);
        Object written = Files.getLastModifiedTime(node.spec(claim));
        cluster.requests.clear();
        awaitAudits(3);
        assertThat(cluster.requests).noneMatch(request -> request.contains("resourceclaims"));
        assertThat(Files.getLastModifiedTime(node.spec(claim))).isEqualTo(written);
    }

    @Test
    void anOrphanSpecGoesAndAnotherDriversStays() throws IOException {
        Path foreign =
                Files.writeString(Files.createDirectories(node.cdi).resolve("nic.example.com-claim_1.json"), "{}");
        Path orphan = Files.writeString(node.cdi.resolve("gpu.deckhouse.io-claim_1.json"), "{}");
        eventually(() -> assertThat(orphan).doesNotExist());
        assertThat(foreign).exists();
    }

    @Test
    void aClaimDeletedByForceIsReleasedOnlyOnceItsPodHasLeftTheNode() throws IOException {
        Claim claim = run("train", PART);
        run("witness", OTHER_WHOLE);
        node.stop();
        delete(claim);
        node.start(adapter);
        awaitAudits(5);
        assertThat(kubelet.tryPrepare(cluster.allocate("next", PART))).contains("held by claim team/train");

        Files.delete(podFolder("train"));
        eventually(() -> assertThat(node.record(claim)).doesNotExist());
        assertThat(adapter.partitions).isEmpty();
    }

    @Test
    void aPodThatJoinedLaterKeepsTheClaim() throws IOException {
        Claim claim = run("first", PART);
        run("witness", OTHER_WHOLE);
        cluster.reserve(Allocated.pod("second"), claim);
        String second = Files.createDirectory(podFolder("second")).getFileName().toString();
        Files.delete(podFolder("first"));
        eventually(() -> assertThat(node.record(claim)).content().contains(second));

        delete(claim);
        awaitAudits(10);
        assertThat(adapter.partitions).hasSize(1);
    }

    @Test
    void aPodThatOnlyTheKubeletKnewOfKeepsTheClaimUntilItHasLeftTheNode() throws IOException {
        Claim claim = run("first", PART);
        run("witness", OTHER_WHOLE);
        Path late = Files.createDirectory(node.pods.resolve("0b5e7a10-3c1d-4f6e-9a2b-7d8c9e0f1a2b"));
        Path kubeletCheckpoint = node.pods.resolveSibling("dra_manager_state");
        String data = """
                {"ClaimInfoStateList": [{"ClaimUID": "%s", "PodUIDs": {"%s": {}}}]}""".formatted(claim.getUid(), late.getFileName());
        Files.writeString(kubeletCheckpoint, "{\"Data\": \"%s\"}".formatted(data.replace("\"", "\\\"")));
        awaitAudits(3);

        Files.writeString(kubeletCheckpoint, "{\"Data\": \"{}\"}");
        delete(claim);
        Files.delete(podFolder("first"));
        awaitAudits(3);
        assertThat(adapter.partitions).hasSize(1);

        Files.delete(late);
        eventually(() -> assertThat(node.record(claim)).doesNotExist());
        assertThat(adapter.partitions).isEmpty();
    }

    @Test
    void anApiServerThatDoesNotAnswerFreesNothing() throws IOException {
        Claim claim = run("train", PART);
        cluster.forbidding = true;
        Files.delete(podFolder("train"));
        eventually(() -> assertThat(cluster.requests)
                .filteredOn(request -> request.endsWith("resourceclaims/train"))
                .hasSizeGreaterThan(20));
        assertThat(node.record(claim)).exists();
    }

    @Test
    void aPartitionThatSomeoneElseMadeAfterARebootIsNotDestroyed() throws IOException {
        Claim claim = run("train", PART);
        node.stop();
        // The partition that the fake GPU still has stands for the other's.
        Files.writeString(node.bootId, "second");
        node.start(adapter);
        kubelet.prepare(claim);
        kubelet.unprepare(claim);
        assertThat(adapter.partitions).containsExactly(DeviceId.of(PART));
    }

    @Test
    void aDamagedRecordIsKeptAndReportedAndCostsNothing() throws IOException {
        Claim claim = run("train", PART);
        node.stop();
        Files.writeString(node.record(claim), "{\"vers");
        node.start(adapter);

        assertThat(kubelet.tryPrepare(cluster.allocate("twin", PART))).contains("held by claim team/train");
        eventually(() -> assertThat(cluster.client
                        .v1()
                        .events()
                        .inNamespace("default")
                        .list()
                        .getItems())
                .anyMatch(event -> event.getMessage().contains("team/train")));
        assertThat(adapter.calls).noneMatch(call -> call.startsWith("destroy"));
        kubelet.unprepare(claim);
        assertThat(node.records.resolve(claim.getUid() + ".unreadable")).hasContent("{\"vers");
        assertThat(adapter.partitions).isEmpty();
        assertThat(adapter.partitioned).isEmpty();
    }

    @Test
    void aRecordThatVanishesComesBack() throws IOException {
        Claim claim = run("train", PART);
        Files.delete(node.record(claim));
        eventually(() -> assertThat(node.record(claim)).exists());
        kubelet.unprepare(claim);
        assertNothingRemains();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDamagedRecordWithNoCopyKeepsOthersOffAndDestroysNothing(boolean preparedAgain) throws IOException {
        Claim claim = run("train", PART);
        node.stop();
        Files.writeString(node.record(claim), "");
        Files.delete(node.cdi.resolve("gpu.deckhouse.io-record_" + claim.getUid() + ".copy"));
        node.start(adapter);
        if (preparedAgain) {
            kubelet.prepare(claim);
        }
        assertThat(kubelet.tryPrepare(cluster.allocate("twin", PART))).contains("held by claim", claim.getUid());
        kubelet.unprepare(claim);
        assertThat(node.records.toFile().list()).containsExactly(claim.getUid() + ".unreadable");
        assertThat(adapter.partitions).containsExactly(DeviceId.of(PART));
    }

    @Test
    void aNewerRecordKeepsOthersOffAndOutlivesItsClaim() throws IOException {
        Claim claim = run("train", WHOLE);
        node.stop();
        Files.writeString(node.record(claim), "{\"version\": 2}");
        node.start(adapter);
        assertThat(kubelet.tryPrepare(claim)).contains("its version is 2");
        Claim twin = cluster.allocate("twin", WHOLE);
        assertThat(kubelet.tryPrepare(twin)).contains(claim.getUid());
        kubelet.unprepare(claim);
        kubelet.prepare(twin);
        assertThat(node.record(claim)).hasContent("{\"version\": 2}");
    }

    /** Prepares a claim for a pod of the same name, which the kubelet runs. */
    private Claim run(String name, String device) throws IOException {
        Claim claim = cluster.allocate(name, device);
        cluster.reserve(Allocated.pod(name), claim);
        Files.createDirectory(podFolder(name));
        kubelet.prepare(claim);
        return claim;
    }

    private Path podFolder(String name) {
        return podsByName.computeIfAbsent(
                name,
                _ -> node.pods.resolve(cluster.client
                        .pods()
                        .inNamespace("team")
                        .withName(name)
                        .get()
                        .getMetadata()
                        .getUid()));
    }

    private void delete(Claim claim) {
        cluster.client
                .resources(ResourceClaim.class)
                .inNamespace("team")
                .withName(claim.getName())
                .delete();
    }

    /** Recovery prepares each allocated claim again every so many rounds. */
    private void awaitAudits(int count) {
        adapter.calls.clear();
        eventually(() ->
                assertThat(adapter.calls).filteredOn("driverEdits"::equals).hasSizeGreaterThanOrEqualTo(count));
    }

    private void assertNothingRemains() {
        assertThat(adapter.partitions).isEmpty();
        assertThat(adapter.partitioned).isEmpty();
        assertThat(node.records).isEmptyDirectory();
        assertThat(node.cdi).isEmptyDirectory();
    }
}
