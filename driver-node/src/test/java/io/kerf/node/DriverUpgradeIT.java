package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.OTHER_GPU;
import static io.kerf.node.TestNode.OTHER_WHOLE;
import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.eventually;
import static io.kerf.node.TestNode.mig;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.Names;
import io.kerf.kube.v1alpha1.Conditions;
import io.kerf.node.kubelet.wire.Claim;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DriverUpgradeIT extends WithSimulatedGpus {
    private static final String OLD = "580.105.08";
    private static final String NEW = "590.48.01";

    @ParameterizedTest
    @CsvSource({
        "gpu.deckhouse.io/maintenance, true, false",
        "nvidia.com/gpu.deploy.client, paused-for-driver-upgrade, true",
        "nvidia.com/gpu.deploy.operator-validator, custom_paused-for-driver-upgrade, custom"
    })
    void theDriverIsLetGoWhileClaimsStillEnd(String key, String during, String after) throws IOException {
        start("--gpus", "h100:2");
        Claim early = cluster.allocate("early", mig("1g10gb-at6"));
        Claim late = cluster.allocate("late", mig("1g10gb-at5"));
        Claim next = cluster.allocate("next", OTHER_WHOLE);
        kubelet.prepare(early, late);
        assertThatThrownBy(() -> machine.gpusim("driver", "unload")).isInstanceOf(AssertionError.class);

        label(key, during);
        awaitDriverReason("Maintenance");
        assertThat(kubelet.tryPrepare(next)).contains(key);
        assertThat(machine.calls("EventSetFree")).isEqualTo(machine.calls("EventSetCreate"));
        assertThat(Path.of("/proc/self/maps")).content().doesNotContain(machine.root() + "/usr/lib");

        kubelet.unprepare(early);
        assertThat(machine.instances()).containsExactly("1g.10gb at 5");
        eventually(() -> machine.gpusim("driver", "unload"));
        kubelet.unprepare(late);
        machine.gpusim("driver", "install", NEW);
        assertThat(cluster.nodeLabels()).containsKey(Names.VENDOR_LABEL);

        label(key, after);
        awaitServedWith(NEW, next);
        machine.gpusim("xid", "1", "119");
        awaitSick(OTHER_GPU, "XID 119");
    }

    @Test
    void aCallThatHangsIsReportedAsAHoldOnTheDriver() throws IOException {
        start("--gpus", "h100:2");
        machine.gpusim("hang", "DeviceGetGpuFabricInfo", "--gpu", "1");
        awaitPolls();

        label(Names.MAINTENANCE_LABEL, "true");
        awaitDriverReason("DriverStillHeld");
        machine.gpusim("clear");
        awaitDriverReason("Maintenance");
        machine.gpusim("driver", "unload");
    }

    @Test
    void aDriverThatComesLateIsTakenUp() throws IOException {
        build("--gpus", "h100:2");
        machine.gpusim("driver", "uninstall");
        restart();
        awaitDriverReason("DriverUnavailable");

        machine.gpusim("driver", "install", NEW);
        awaitServedWith(NEW, cluster.allocate("train", OTHER_WHOLE));
    }

    @Test
    void aDriverWhoseFilesAreTakenAwayIsLetGoWithoutAnyLabel() throws IOException {
        start("--gpus", "h100:2");
        kubelet.prepare(cluster.allocate("before", WHOLE));
        Files.delete(machine.root().resolve("usr/lib/x86_64-linux-gnu/libnvidia-ml.so.1"));

        eventually(() -> machine.gpusim("driver", "install", NEW));
        awaitServedWith(NEW, cluster.allocate("after", OTHER_WHOLE));
    }

    @Test
    void whatTheOldDriverRefusedIsNotHeldAgainstTheNewOne() throws IOException {
        start("--gpus", "h100:2");
        machine.gpusim("fail", "DeviceSetMigMode", "NOT_SUPPORTED");
        assertThat(kubelet.tryPrepare(cluster.allocate("train", mig("1g10gb-at6"))))
                .isNotEmpty();
        cluster.awaitCondition(GPU, "ModeSwitchable", "False", "");

        label(Names.MAINTENANCE_LABEL, "true");
        awaitDriverReason("Maintenance");
        label(Names.MAINTENANCE_LABEL, null);
        cluster.awaitCondition(GPU, "ModeSwitchable", "True", "");
    }

    private void awaitDriverReason(String reason) {
        cluster.awaitStatus(
                GPU,
                status -> assertThat(Conditions.find(status.conditions(), "DriverReady"))
                        .hasValueSatisfying(
                                condition -> assertThat(condition.getReason()).isEqualTo(reason)));
    }

    private void awaitServedWith(String version, Claim claim) {
        awaitWell(OTHER_GPU);
        cluster.awaitStatus(
                OTHER_GPU,
                status -> assertThat(status.currentState().driverVersion()).isEqualTo(version));
        kubelet.prepare(claim);
        assertThat(node.spec(claim)).content().contains("libcuda.so." + version).doesNotContain(OLD);
    }
}
