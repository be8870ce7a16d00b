package io.kerf.node;

import io.kerf.api.Names;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.PciAddress;
import io.kerf.api.state.Owner;
import io.kerf.cdi.ContainerEdits;
import io.kerf.kube.resource.Claim;
import io.kerf.node.dra.AllocationParser;
import io.kerf.node.prepare.ClaimException;
import io.kerf.node.prepare.MpsPause;
import io.kerf.node.state.GpuBlocks;
import io.kerf.node.state.NodeSettings;
import io.kerf.node.state.NodeState;
import io.kerf.node.time.Clock;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Prepares and releases a made-up claim on a made-up GPU, all in a scratch folder. The first pass through that code takes
 * many times as long as any other, and no pod should have to wait for it.
 */
final class PrepareRehearsal {
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final String NAME = "rehearsal";
    static final Owner CLAIM = new Owner.Claim("kube-system", "kerf-" + NAME, NAME);
    private static final String STORED = """
        {"metadata": {"uid": "%1$s"},
         "spec": {"devices": {"requests": [{"name": "gpu", "exactly": {"deviceClassName": "gpu", "count": 1}}]}},
         "status": {"reservedFor": [{"resource": "pods", "name": "%1$s", "uid": "%1$s"}],
           "allocation": {"devices": {"results": [
             {"request": "gpu", "driver": "%2$s", "pool": "%3$s", "device": "gpu-0000-00-00-0"}]}}}}
        """.formatted(NAME, Names.DRIVER, Names.pool(NAME));

    private PrepareRehearsal() {}

    /** Leaves nothing in the folder. */
    static void runIn(Path folder) throws IOException, ClaimException {
        Path scratch = Files.createTempDirectory(folder, NAME);
        NodeSettings settings = settings(scratch);
        try (var state =
                new NodeState(settings.state(), settings.cdiDirectory(), settings.bootId(), GpuBlocks.NONE, _ -> {})) {
            state.tryActivate();
            NodeCore core = NodeCore.of(
                    settings,
                    state,
                    List.of(new StubAdapter()),
                    _ -> false,
                    Optional::empty,
                    _ -> false,
                    MpsPause.NONE);
            core.preparer()
                    .prepare(
                            AllocationParser.parse(CLAIM, Claim.parse(STORED), Names.pool(NAME)),
                            Deadline.after(TIMEOUT));
            core.unpreparer().release(CLAIM, Deadline.after(TIMEOUT));
        } finally {
            try (Stream<Path> files = Files.walk(scratch)) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(file);
                }
            }
        }
    }

    private static NodeSettings settings(Path scratch) {
        return new NodeSettings(
                NAME,
                "",
                scratch.resolve("sys"),
                scratch.resolve("proc"),
                scratch.resolve("dev"),
                scratch.resolve("boot"),
                scratch.resolve("pods"),
                scratch,
                scratch.resolve("cdi"),
                TIMEOUT,
                TIMEOUT,
                TIMEOUT,
                Clock.SYSTEM,
                List.of());
    }

    /** Has a whole GPU at any address. */
    private static final class StubAdapter implements Adapter {
        @Override
        public Vendor vendor() {
            return new Vendor(NAME, "0000", List.of(), List.of(), Map.of());
        }

        @Override
        public Card inspect(PciAddress gpu) {
            Capabilities capabilities = new Capabilities(NAME, NAME, NAME, null, 1, null, List.of(), 0);
            return new Card(NAME, "1", capabilities, NAME, false, null, List.of());
        }

        @Override
        public ContainerEdits deviceEdits(DeviceId device) {
            return new ContainerEdits(
                    List.of("A=b"),
                    List.of(new ContainerEdits.DeviceNode("/dev/null", 1, 3)),
                    List.of(new ContainerEdits.Mount("/a", "/b", List.of("ro"))),
                    List.of());
        }
    }
}
