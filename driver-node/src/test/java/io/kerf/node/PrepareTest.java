package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.OTHER_GPU;
import static io.kerf.node.TestNode.OTHER_WHOLE;
import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.eventually;
import static io.kerf.node.TestNode.mig;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.DeviceId;
import io.kerf.node.kubelet.wire.Claim;
import io.kerf.node.kubelet.wire.NodePrepareResourceResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PrepareTest extends WithFakeGpus {
    @Test
    void aWholeGpuGetsASpecAndChangesNoHardware() throws IOException {
        node.start(adapter);
        Claim claim = cluster.allocate("train", WHOLE);

        assertThat(kubelet.prepareAll(claim).get(claim.getUid()).getDevicesList())
                .singleElement()
                .satisfies(device -> {
                    assertThat(device.getRequestNamesList()).containsExactly("gpu");
                    assertThat(device.getPoolName()).isEqualTo("gpus/node-1");
                    assertThat(device.getDeviceName()).isEqualTo(WHOLE);
                    assertThat(device.getCdiDeviceIdsList())
                            .containsExactly("gpu.deckhouse.io/claim=" + WHOLE + "-" + claim.getUid());
                });
        assertThat(node.spec(claim)).content().contains(WHOLE + "-" + claim.getUid(), "/dev/" + WHOLE, "DRIVER=acme");

        adapter.failures.put("", Reason.FAILED);
        kubelet.unprepare(claim);
        assertThat(adapter.changes()).isEmpty();
        assertThat(node.cdi).isEmptyDirectory();
        assertThat(node.records).isEmptyDirectory();
    }

    @Test
    void theRecordIsOnDiskBeforeHardwareIsTouched() throws IOException {
        node.start(adapter);
        Claim claim = cluster.allocate("train", mig("1g10gb-at6"));
        List<Boolean> recorded = new CopyOnWriteArrayList<>();
        adapter.beforeCall = call -> {
            if (call.contains("Partition")) {
                recorded.add(Files.exists(node.record(claim)));
            }
        };
        kubelet.prepare(claim);
        kubelet.unprepare(claim);
        assertThat(recorded).containsExactly(true, true, true, true);
    }

    @Test
    void aRepeatWritesNoRecordAndMakesNothingTwice() throws IOException {
        node.start(adapter);
        Claim claim = cluster.allocate("train", mig("1g10gb-at6"));
        Map<String, NodePrepareResourceResponse> first = kubelet.prepareAll(claim);
        Object written = Files.getAttribute(node.record(claim), "unix:ino");

        assertThat(kubelet.prepareAll(claim)).isEqualTo(first);
        assertThat(Files.getAttribute(node.record(claim), "unix:ino")).isEqualTo(written);
        assertThat(adapter.changes()).hasSize(2);
    }

    @Test
    void theLastHolderRestoresTheModeThatTheFirstFound() throws IOException {
        node.start(adapter);
        Claim first = cluster.allocate("first", mig("3g40gb-at0"));
        Claim second = cluster.allocate("second", mig("1g10gb-at6"));
        kubelet.prepare(first);
        kubelet.prepare(second);

        kubelet.unprepare(first);
        assertThat(adapter.partitions).containsExactly(DeviceId.of(mig("1g10gb-at6")));
        kubelet.unprepare(second);
        assertThat(adapter.partitioned).isEmpty();
    }

    @Test
    void aGpuFoundPartitionedIsLeftPartitioned() throws IOException {
        adapter.partitioned.add(GPU);
        node.start(adapter);
        Claim claim = cluster.allocate("train", WHOLE);
        kubelet.prepare(claim);
        assertThat(adapter.partitioned).isEmpty();
        kubelet.unprepare(claim);
        assertThat(adapter.partitioned).containsExactly(GPU);
    }

    @Test
    void oneBadClaimFailsNoOtherOfTheSameCall() throws IOException {
        node.start(adapter);
        Claim good = cluster.allocate("good", WHOLE);
        Claim placeholder = cluster.allocate("placeholder", "placeholder-0");
        Claim gone = good.toBuilder().setName("gone").setUid("gone").build();
        Claim oddUid = good.toBuilder().setUid("a/b").build();

        Map<String, NodePrepareResourceResponse> results = kubelet.prepareAll(placeholder, gone, good, oddUid);

        assertThat(results).hasSize(4);
        assertThat(results.get(good.getUid()).getError()).isEmpty();
        assertThat(results.get(placeholder.getUid()).getError()).contains("deviceType");
        assertThat(results.get("gone").getError()).contains("no longer exists");
        assertThat(results.get("a/b").getError()).contains("UID must be");
    }

    @Test
    void theClaimsOfOneCallAreWorkedOnTogether() throws IOException {
        node.start(adapter);
        CompletableFuture<Void> secondHasBegun = new CompletableFuture<>();
        adapter.hangs.put("deviceEdits " + GPU, secondHasBegun);
        adapter.beforeCall = call -> {
            if (call.equals("deviceEdits " + OTHER_GPU)) {
                secondHasBegun.complete(null);
            }
        };
        kubelet.prepare(cluster.allocate("first", WHOLE), cluster.allocate("second", OTHER_WHOLE));
    }

    @Test
    void ofClaimsRacingForTheSameGpusExactlyOneWins() throws IOException {
        node.start(adapter);
        Claim[] claims = IntStream.range(0, 8)
                .mapToObj(i -> i % 2 == 0
                        ? cluster.allocate("c" + i, WHOLE, OTHER_WHOLE)
                        : cluster.allocate("c" + i, OTHER_WHOLE, WHOLE))
                .toArray(Claim[]::new);
        assertThat(kubelet.prepareAll(claims).values())
                .filteredOn(result -> !result.getError().contains("held by claim"))
                .singleElement()
                .satisfies(result -> assertThat(result.getDevicesCount()).isEqualTo(2));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"inspect", "setPartitioned 0000:2a", "createPartition 0000:2a", "deviceEdits", "driverEdits"})
    void aFailedPrepareLeavesNothingAndARetryWorks(String failingCall) throws IOException {
        node.start(adapter);
        Claim claim = cluster.allocate("train", mig("1g10gb-at0"), "mig-0000-2a-00-0-1g10gb-at0");
        adapter.failures.put(failingCall, Reason.FAILED);

        assertThat(kubelet.tryPrepare(claim)).contains(failingCall);
        assertThat(adapter.partitions).isEmpty();
        assertThat(adapter.partitioned).isEmpty();
        assertThat(node.record(claim)).doesNotExist();

        adapter.failures.clear();
        kubelet.prepare(claim);
    }

    @Test
    void whatARollbackCannotRemoveGoesWithTheRelease() throws IOException {
        node.start(adapter);
        Claim claim = cluster.allocate("train", mig("1g10gb-at0"));
        adapter.failures.putAll(Map.of("driverEdits", Reason.FAILED, "destroyPartition", Reason.BUSY));
        assertThat(kubelet.tryPrepare(claim)).contains("driverEdits");
        assertThat(kubelet.tryUnprepare(claim)).contains("destroyPartition");

        adapter.failures.clear();
        kubelet.unprepare(claim);
        assertThat(adapter.partitions).isEmpty();
        assertThat(adapter.partitioned).isEmpty();
    }

    @Test
    void aFailedRepeatLeavesTheRunningContainerItsPartition() throws IOException {
        node.start(adapter);
        Claim claim = cluster.allocate("train", mig("1g10gb-at0"));
        kubelet.prepare(claim);
        adapter.failures.put("driverEdits", Reason.FAILED);

        assertThat(kubelet.tryPrepare(claim)).isNotEmpty();
        assertThat(adapter.partitions).hasSize(1);
        assertThat(node.spec(claim)).exists();
    }

    @Test
    void adminAccessHoldsMakesAndDestroysNothing() throws IOException {
        node.start(adapter);
        Claim monitor = cluster.allocateWithAdminAccess("monitor", WHOLE);
        Claim debugger = cluster.allocateWithAdminAccess("debugger", mig("1g10gb-at0"));
        kubelet.prepare(monitor);
        assertThat(kubelet.tryPrepare(debugger)).contains("admin access never creates");

        kubelet.prepare(cluster.allocate("owner", mig("1g10gb-at0")));
        adapter.calls.clear();
        kubelet.prepare(monitor, debugger);
        kubelet.unprepare(monitor, debugger);
        assertThat(adapter.changes()).isEmpty();
        assertThat(node.spec(monitor)).doesNotExist();
    }

    @Test
    void aDriverThatHidesItsProfilesIsJudgedAfterTheSwitch() throws IOException {
        adapter.hidesProfilesUnlessPartitioned = true;
        node.start(adapter);
        assertThat(kubelet.tryPrepare(cluster.allocate("clash", mig("3g40gb-at0"), mig("1g10gb-at1"))))
                .contains("same claim");
        assertThat(adapter.partitioned).isEmpty();
        kubelet.prepare(cluster.allocate("fits", mig("3g40gb-at0"), mig("1g10gb-at4")));
    }

    @Test
    void aClaimAllocatedAnewGivesUpItsEarlierDevices() throws IOException {
        node.start(adapter);
        Claim claim = cluster.allocate("train", mig("1g10gb-at0"));
        kubelet.prepare(claim);
        cluster.reallocate(claim, OTHER_WHOLE);
        kubelet.prepare(claim);
        assertThat(adapter.partitions).isEmpty();
    }

    @Test
    void aHungGpuTakesNoOtherCallUntilThatOneReturns() throws IOException {

        node.start(adapter);
        CompletableFuture<Void> hang = new CompletableFuture<>();
        adapter.hangs.put("createPartition", hang);
        Claim claim = cluster.allocate("train", mig("1g10gb-at0"));

        adapter.beforeCall = call -> {
            if (call.startsWith("createPartition")) {
                node.skipCallTimeout();
            }
        };

        assertThat(kubelet.tryPrepare(claim))
                .contains("GPU 0000:18:00.0 does not answer", "create partition 1g.10gb at 0");
        adapter.calls.clear();
        kubelet.unprepare(claim);
        kubelet.prepare(cluster.allocate("neighbour", OTHER_WHOLE));
        assertThat(adapter.calls).noneMatch(call -> call.contains(GPU.toString()));

        hang.complete(null);
        eventually(() -> assertThat(node.record(claim)).doesNotExist());
        assertThat(adapter.partitions).isEmpty();
    }

    @Test
    void aPartitionOnALostGpuIsRemovedWhenTheGpuReturns() throws IOException {
        node.start(adapter);
        Claim claim = cluster.allocate("train", mig("1g10gb-at0"));
        kubelet.prepare(claim);
        adapter.failures.put("", Reason.CARD_LOST);
        kubelet.unprepare(claim);
        cluster.awaitStatus(GPU, status -> assertThat(status.holders()).isEmpty());

        adapter.failures.clear();
        eventually(() -> assertThat(node.records).isEmptyDirectory());
        assertThat(adapter.partitions).isEmpty();
        assertThat(adapter.partitioned).isEmpty();
    }
}
