package io.kerf.cdi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.cdi.ContainerEdits.DeviceNode;
import io.kerf.cdi.ContainerEdits.Hook;
import io.kerf.cdi.ContainerEdits.Mount;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.json.JsonMapper;

class SpecDirectoryTest {
    private static final Kind KIND = new Kind("example.com", "claim");
    private static final Spec SPEC = new Spec(
            KIND,
            List.of(new Spec.Device(
                    "gpu",
                    new ContainerEdits(List.of(), List.of(new DeviceNode("/dev/gpu0", 195, 0)), List.of(), List.of()))),
            new ContainerEdits(
                    List.of("A=\"b\""),
                    List.of(),
                    List.of(new Mount("/host/lib", "/lib", List.of("ro", "bind"))),
                    List.of(new Hook("createContainer", "/bin/hook", List.of("hook", "run")))));

    @TempDir
    Path root;

    @Test
    void writesOnlyFieldsThatRuntimesKnow() throws IOException {
        new SpecDirectory(root.resolve("cdi"), KIND).write("one", SPEC);

        assertThat(root.resolve("cdi").toFile().list()).containsExactly("example.com-claim_one.json");
        assertThat(JsonMapper.shared().readTree(root.resolve("cdi/example.com-claim_one.json")))
                .isEqualTo(JsonMapper.shared().readTree("""
                {"cdiVersion": "0.3.0", "kind": "example.com/claim",
                 "devices": [{"name": "gpu", "containerEdits": {
                   "deviceNodes": [{"path": "/dev/gpu0", "type": "c", "major": 195, "minor": 0, "fileMode": 438}]}}],
                 "containerEdits": {
                   "env": ["A=\\"b\\""],
                   "mounts": [{"hostPath": "/host/lib", "containerPath": "/lib", "options": ["ro", "bind"]}],
                   "hooks": [{"hookName": "createContainer", "path": "/bin/hook", "args": ["hook", "run"],
                              "env": ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"]}]}}
                """));
    }

    @Test
    void eachSpecHasItsOwnCommonEdits() throws IOException {
        var directory = new SpecDirectory(root, KIND);
        directory.write("one", SPEC);
        directory.write("two", new Spec(KIND, SPEC.devices(), ContainerEdits.NONE));
        directory.write("three", SPEC);

        assertThat(root.resolve("example.com-claim_two.json")).content().endsWith("\"containerEdits\":{}}");
        assertThat(root.resolve("example.com-claim_three.json"))
                .hasSameBinaryContentAs(root.resolve("example.com-claim_one.json"));
    }

    @Test
    void theHookOfOneDeviceHasAnEnvironmentOfItsOwnToo() throws IOException {
        Spec spec = new Spec(KIND, List.of(new Spec.Device("gpu", SPEC.commonEdits())), ContainerEdits.NONE);

        new SpecDirectory(root, KIND).write("one", spec);

        assertThat(JsonMapper.shared()
                        .readTree(root.resolve("example.com-claim_one.json"))
                        .at("/devices/0/containerEdits/hooks/0/env/0")
                        .asString())
                .startsWith("PATH=/");
    }

    @Test
    void aReaderOfTheOldFileIsNotDisturbedByTheNewOne() throws IOException {
        SpecDirectory directory = new SpecDirectory(root, KIND);
        Path file = root.resolve("example.com-claim_one.json");
        directory.write("one", SPEC);
        byte[] old = Files.readAllBytes(file);
        try (var reader = Files.newInputStream(file)) {
            directory.write("one", new Spec(KIND, SPEC.devices(), ContainerEdits.NONE));
            assertThat(reader.readAllBytes()).isEqualTo(old);
        }
        assertThat(file).content().doesNotContain("hooks");
    }

    @Test
    void removalCanBeRepeated() throws IOException {
        SpecDirectory directory = new SpecDirectory(root, KIND);
        directory.write("one", SPEC);
        directory.remove("one");
        directory.remove("one");
        assertThat(root).isEmptyDirectory();
    }

    @Test
    void anIdCannotNameAnotherFolder() {
        assertThatThrownBy(() -> new SpecDirectory(root, KIND).write("a/b", SPEC))
                .hasMessageContaining("may hold only");
        assertThat(root).isEmptyDirectory();
    }
}
