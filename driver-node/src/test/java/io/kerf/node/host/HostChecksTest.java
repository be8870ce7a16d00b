package io.kerf.node.host;

import static io.kerf.api.host.Finding.Level.NOTE;
import static io.kerf.api.host.Finding.Level.OK;
import static io.kerf.api.host.Finding.Level.PROBLEM;
import static io.kerf.api.host.Finding.Level.UNKNOWN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import io.kerf.api.adapter.HostCheck;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import io.kerf.api.host.Finding;
import io.kerf.node.gpu.Passthrough;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostChecksTest {
    private static final String CONTAINERD = "run/containerd/containerd.sock";
    private static final String K3S = "run/k3s/containerd/containerd.sock";
    private static final String ON = "{\"enableCDI\": true, \"cdiSpecDirs\": [\"/etc/cdi\", \"/var/run/cdi\"]}";
    private static final String OFF = ON.replace("true", "false");
    private static final Vendor ACME = new Vendor("acme", "1234", List.of(), List.of(), Map.of());
    private static final PciAddress GPU = PciAddress.parse("0000:18:00.0");

    @TempDir
    Path root;

    private final Map<Path, ContainerRuntime> listening = new ConcurrentHashMap<>();
    private final AtomicInteger questions = new AtomicInteger();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            containerd | v1.7.24       | {"enableCDI": true, "cdiSpecDirs": ["/var/run/cdi/"]} | OK      | ''
            containerd | 1.7.24~ds1    | {"enableCDI": false, "cdiSpecDirs": ["/var/run/cdi"]} | PROBLEM | CDIDisabled
            containerd | v2.1.4-k3s2   | {"enableCDI": false}                                  | PROBLEM | CDIDisabled
            containerd | v2.3.0        | {"enableCDI": null, "cdiSpecDirs": ["/var/run/cdi"]}  | OK      | ''
            containerd | 1.6.20~ds1    | {}                                                    | PROBLEM | CDIDisabled
            containerd | v1.7.1        | {"enableCDI": true}                                   | PROBLEM | CDIDisabled
            containerd | v1.7.11       | {"enableCDI": true}                                   | OK      | ''
            containerd | v1.7.24       | {"enableCDI": true, "cdiSpecDirs": ["/etc/cdi"]}      | PROBLEM | CDIFolderNotRead
            containerd | v1.7.24       | {"enableCDI": true, "cdiSpecDirs": ["/a\\u0000"]}     | UNKNOWN | CheckFailed
            containerd | v3.0.0        | not JSON                                              | UNKNOWN | RuntimeUnknown
            containerd | v3.0.0        | ''                                                    | UNKNOWN | RuntimeUnknown
            cri-o      | 1.34.1        | {"crio": {"CDISpecDirs": ["/var/run/cdi"]}}           | OK      | ''
            cri-o      | 1.34.1        | {"crio": {"CDISpecDirs": ["/opt/cdi"]}}               | PROBLEM | CDIFolderNotRead
            cri-o      | 1.33.0        | {"sandboxImage": "pause"}                             | OK      | ''
            other      | 1.0.0         | {"enableCDI": false}                                  | UNKNOWN | RuntimeUnknown
            """)
    void eachRuntimeIsTakenAtItsWord(String name, String version, String config, Finding.Level level, String reason)
            throws IOException {
        listen(CONTAINERD, ContainerRuntime.of(name, version, true, config));
        HostChecks checks = checks("pod");

        assertThat(checks.ofNode()).extracting(Finding::level, Finding::reason).containsExactly(tuple(level, reason));
        assertThat(checks.whyCdiIsIgnored().isPresent()).isEqualTo(level == Finding.Level.PROBLEM);
    }

    @Test
    void theFolderOfSpecsIsRecognisedThroughLinksBeforeAndAfterItIsMade() throws IOException {
        listen(CONTAINERD, containerd(true, ON.replace("/var/run", "/run")));
        Files.createSymbolicLink(Files.createDirectory(root.resolve("var")).resolve("run"), Path.of("/run"));
        assertThat(cdi(checks("pod")).level()).isEqualTo(OK);

        Files.createDirectory(root.resolve("run/cdi"));
        assertThat(cdi(checks("pod")).level()).isEqualTo(OK);
    }

    @Test
    void aRuntimeThatDoesNotRunThisPodIsNotJudged() throws IOException {
        listen(CONTAINERD, containerd(false, OFF));
        HostChecks checks = checks("pod");
        assertThat(cdi(checks).level()).isEqualTo(UNKNOWN);
        assertThat(cdi(checks).message()).contains("is not the kubelet's");

        listen(K3S, containerd(true, ON));
        assertThat(cdi(checks).level()).isEqualTo(OK);
    }

    @Test
    void outsideAPodTheOnlyRuntimeIsJudgedThoughItIsIdle() throws IOException {
        listen(CONTAINERD, containerd(false, OFF));
        assertThat(cdi(checks("")).level()).isEqualTo(PROBLEM);

        listen(K3S, containerd(false, ON));
        assertThat(cdi(checks("")).level()).isEqualTo(UNKNOWN);
    }

    @Test
    void aRuntimeIsAskedOnceForEachStartAndItsAnswerOutlastsTheRestart() throws IOException {
        Path socket = listen(CONTAINERD, containerd(true, OFF));
        HostChecks checks = checks("pod");
        assertThat(checks.whyCdiIsIgnored()).isPresent();
        assertThat(checks.whyCdiIsIgnored()).isPresent();
        assertThat(questions).hasValue(1);

        listening.clear();
        Files.delete(socket);
        assertThat(checks.whyCdiIsIgnored()).as("while it is down").isPresent();
        Files.setLastModifiedTime(Files.createFile(socket), FileTime.fromMillis(1));
        assertThat(checks.whyCdiIsIgnored()).as("while it starts").isPresent();

        listening.put(socket, containerd(true, ON));
        await().until(() -> checks.whyCdiIsIgnored().isEmpty());
    }

    @Test
    void whatOnlyPassthroughNeedsIsAProblemOnlyWhereItIsWanted() throws IOException {
        assertThat(checks("pod", false, List::of).of(ACME, GPU))
                .extracting(Finding::subject, Finding::level)
                .contains(tuple("IOMMU", NOTE), tuple("vfio-pci", NOTE));
        assertThat(checks("pod", true, List::of).of(ACME, GPU))
                .extracting(Finding::reason)
                .contains("IOMMUOff", "VFIONotLoaded");

        Files.createDirectories(root.resolve("sys/bus/pci/drivers/vfio-pci"));
        link("iommu_group", "7");
        assertThat(checks("pod", true, List::of).of(ACME, GPU)).noneMatch(finding -> finding.level() == PROBLEM);
    }

    @Test
    void aCheckThatFailsIsUnknownAndACardOnVfioNeedsNoDriver() throws IOException {
        HostChecks checks = checks("pod", false, () -> {
            throw new IOException("no disk");
        });
        assertThat(checks.of(ACME, GPU))
                .extracting(Finding::level, Finding::reason)
                .contains(tuple(UNKNOWN, "CheckFailed"));

        link("driver", "vfio-pci");
        assertThat(checks.of(ACME, GPU)).extracting(Finding::reason).doesNotContain("CheckFailed");
    }

    @ParameterizedTest
    @CsvSource({
        "ready, this, ''",
        "failed, this, PreparationFailed",
        "reboot-required, this, RebootRequired",
        "reboot-required, earlier,",
        "something-new, this,"
    })
    void thePreparationOfThisBootIsPassedOn(String state, String boot, String reason) throws IOException {
        write("proc/sys/kernel/random/boot_id", "this\n");
        write("var/lib/kerf/prepare/status", "state=%s\nmessage=set a=b\nboot=%s\n".formatted(state, boot));

        assertThat(checks("pod").ofNode())
                .filteredOn(finding -> finding.subject().equals("preparation"))
                .allMatch(finding -> finding.message().contains("set a=b"))
                .extracting(Finding::reason)
                .isEqualTo(reason == null ? List.of() : List.of(reason));
    }

    private HostChecks checks(String podUid) {
        return checks(podUid, false, List::of);
    }

    private HostChecks checks(String podUid, boolean passthrough, HostCheck vendor) {
        var settings = new HostSettings(
                root, Path.of("/proc"), Path.of("/var/run/cdi"), passthrough, Map.of("acme", vendor), Optional.empty());
        return new HostChecks(
                settings, podUid, this::ask, new Passthrough(root.resolve("sys"), root.resolve("proc")), Duration.ZERO);
    }

    private ContainerRuntime ask(Path socket, String podUid) throws IOException {
        questions.incrementAndGet();
        if (!listening.containsKey(socket)) {
            throw new IOException("UNAVAILABLE");
        }
        return listening.get(socket);
    }

    private static Finding cdi(HostChecks checks) {
        return checks.ofNode().getFirst();
    }

    private static ContainerRuntime containerd(boolean servesKubelet, String config) {
        return ContainerRuntime.of("containerd", "v1.7.24", servesKubelet, config);
    }

    private Path listen(String socket, ContainerRuntime runtime) throws IOException {
        Path file = write(socket, "");
        listening.put(file, runtime);
        return file;
    }

    private void link(String name, String target) throws IOException {
        Path device = Files.createDirectories(root.resolve("sys/bus/pci/devices/" + GPU));
        Files.createSymbolicLink(device.resolve(name), Path.of(target));
    }

    private Path write(String path, String text) throws IOException {
        Files.createDirectories(root.resolve(path).getParent());
        return Files.writeString(root.resolve(path), text);
    }
}
