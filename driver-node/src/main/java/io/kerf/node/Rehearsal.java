package io.kerf.node;

import io.kerf.api.Names;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.PciAddress;
import io.kerf.cdi.ContainerEdits;
import io.kerf.node.layout.LayoutBlocks;
import io.kerf.node.prepare.ClaimException;
import io.kerf.node.prepare.MpsPause;
import io.kerf.node.prepare.StoredClaims;
import io.kerf.node.records.ClaimRef;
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
final class Rehearsal {
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final String NAME = "rehearsal";
    static final ClaimRef CLAIM = new ClaimRef("kube-system", "kerf-" + NAME, NAME);
    private static final String STORED = """
        {"metadata": {"uid": "%1$s"},
         "spec": {"devices": {"requests": [{"name": "gpu", "exactly": {"deviceClassName": "gpu", "count": 1}}]}},
         "status": {"reservedFor": [{"resource": "pods", "name": "%1$s", "uid": "%1$s"}],
           "allocation": {"devices": {"results": [
             {"request": "gpu", "driver": "%2$s", "pool": "%3$s", "device": "gpu-0000-00-00-0"}]}}}}
        """.formatted(NAME, Names.DRIVER, Names.pool(NAME));

    private Rehearsal() {}

    /** Leaves nothing in the folder. */
    static void runIn(Path folder) throws IOException, ClaimException {
        Path scratch = Files.createTempDirectory(folder, NAME);
        try (Machinery machinery = machinery(scratch);
                var _ = machinery.turns.take(CLAIM, Deadline.after(TIMEOUT))) {
            machinery.preparer.prepare(StoredClaims.parse(CLAIM, STORED, NAME), Deadline.after(TIMEOUT));
            machinery.releaser.release(CLAIM, Deadline.after(TIMEOUT));
        } finally {
            try (Stream<Path> files = Files.walk(scratch)) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(file);
                }
            }
        }
    }

    private static Machinery machinery(Path scratch) {
        Settings settings = new Settings(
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
                List.of());
        return new Machinery(
                settings, List.of(new Prop()), LayoutBlocks.NONE, MpsPause.NONE, _ -> false, Optional::empty, _ -> {});
    }

    /** Has a whole GPU at any address. */
    private static final class Prop implements Adapter {
        @Override
        public Vendor vendor() {
            return new Vendor(NAME, "0000", List.of(), List.of(), Map.of());
        }

        @Override
        public Card inspect(PciAddress card) {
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
