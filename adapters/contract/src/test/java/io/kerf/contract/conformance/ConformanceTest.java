package io.kerf.contract.conformance;

import static io.kerf.contract.FullAdapter.CARD;
import static io.kerf.contract.FullAdapter.OTHER_CARD;
import static io.kerf.contract.FullAdapter.SLOT;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.stub.StreamObserver;
import io.kerf.api.adapter.Fault;
import io.kerf.api.adapter.LayoutScheme;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.layout.GpuLayout;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutPresets;
import io.kerf.api.layout.LayoutRule;
import io.kerf.api.layout.PciModel;
import io.kerf.contract.FullAdapter;
import io.kerf.contract.LeastService;
import io.kerf.contract.WithSocket;
import io.kerf.contract.wire.V1;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The command, as a vendor runs it. */
class ConformanceTest extends WithSocket {
    private final FullAdapter adapter = new FullAdapter();
    private final StringWriter output = new StringWriter();

    @Test
    void byDefaultItFindsTheGpusChangesNothingAndLeavesFaultsToTheNode() throws Exception {
        Fault fault = Fault.ofCard("Xid79", "lost");
        adapter.faults.add(fault);
        serve(adapter);
        plug(CARD, "1234", "030200");
        plug(OTHER_CARD, "1234", "120000");
        plug(PciAddress.parse("0000:18:00.1"), "1234", "040300");
        plug(PciAddress.parse("0000:50:00.0"), "abcd", "030200");

        assertExit(0, "--sys-root", socket.resolveSibling("sys").toString());

        assertThat(output.toString()).contains("PASS  " + CARD, "PASS  " + OTHER_CARD, "0 failed, 1 skipped");
        assertThat(adapter.changes).isEmpty();
        assertThat(remote.newFaults(CARD)).containsExactly(fault);
    }

    @Test
    void withChangesItTouchesOnlyTheNamedGpuAndPutsItBack() throws Exception {
        adapter.faults.add(Fault.ofCard("Xid79", "lost"));
        serve(adapter);

        assertExit(0, "--allow-changes", "--card", CARD.toString());

        assertThat(output.toString())
                .contains(
                        "is refused over another", "stands beside another", "serves two shares", "0 failed, 0 skipped");
        assertThat(adapter.changes).noneMatch(change -> change.contains("2a"));
        assertThat(adapter.partitions).isEmpty();
        assertThat(adapter.partitioned).isEmpty();
        assertThat(adapter.modes).containsEntry(CARD, "idle");
    }

    @Test
    void aGpuThatHasPartitionsIsNotChanged() throws Exception {
        adapter.partitioned.add(CARD);
        adapter.partitions.add(new DeviceId(CARD, SLOT));
        serve(adapter);

        assertExit(1, "--allow-changes", "--card", CARD.toString());

        assertThat(output.toString()).contains("it has partitions, so it is left alone");
        assertThat(adapter.changes).isEmpty();
    }

    @Test
    void theThreeRequiredCallsAreEnough() throws Exception {
        serveRaw(new LeastService());

        assertExit(0, "--allow-changes", "--card", CARD.toString());
    }

    @Test
    void anAdapterThatTellsAFaultOnlyOnceFails() throws Exception {
        AtomicBoolean told = new AtomicBoolean();
        serveRaw(new LeastService() {
            @Override
            public void listFaults(V1.ListFaultsRequest request, StreamObserver<V1.ListFaultsResponse> caller) {
                var answer = V1.ListFaultsResponse.newBuilder().setCursor("1");
                if (!told.getAndSet(true)) {
                    answer.addFaultsBuilder().setReason("Overheated");
                }
                reply(caller, answer.build());
            }
        });

        assertExit(1, "--allow-changes", "--card", CARD.toString());
        assertThat(output.toString()).contains("a fault was told only once");
    }

    @Test
    void layoutsThatDoNotFitAndAReaderThatTakesAnythingFail() throws Exception {
        var crowded = new Layout(
                "crowded", List.of(new LayoutRule(List.of(), List.of(), GpuLayout.of(Map.of("1g.10gb", 3)), 0)));
        var scheme = new LayoutScheme() {
            @Override
            public String requestLabel() {
                return "acme.io/layout";
            }

            @Override
            public LayoutPresets presets(String node, Map<PciModel, List<Profile>> models) {
                return new LayoutPresets(List.of(models.isEmpty() ? Layout.named("whole") : crowded), "", Map.of());
            }

            @Override
            public List<Layout> read(String text) {
                return List.of();
            }
        };
        serve(new FullAdapter() {
            @Override
            public Optional<LayoutScheme> layouts() {
                return Optional.of(scheme);
            }
        });

        assertExit(1, "--card", CARD.toString());
        assertThat(output.toString())
                .contains("a malformed file was accepted", "no room for the preset crowded", "2 failed");
    }

    @Test
    void nothingToCheckIsNoPass() throws Exception {
        assertExit(2);
        serve(adapter);
        assertExit(2, "--allow-changes");
        assertExit(2, "--card", "first");
        String sys = socket.resolveSibling("sys").toString();
        assertExit(2, "--sys-root", sys);
        plug(CARD, "abcd", "030200");
        assertExit(1, "--sys-root", sys);

        assertThat(output.toString())
                .contains(
                        "is the adapter running?",
                        "--allow-changes needs a --card",
                        "\"first\" is not a PCI address",
                        "cannot list the GPUs",
                        "no GPU has the PCI vendor id 1234");
    }

    private void assertExit(int status, String... options) {
        String[] arguments =
                Stream.concat(Stream.of(socket.toString()), Stream.of(options)).toArray(String[]::new);
        assertThat(Main.execute(new PrintWriter(output, true), arguments))
                .as("%s", output)
                .isEqualTo(status);
    }

    private void plug(PciAddress address, String vendor, String classCode) throws IOException {
        Path device = Files.createDirectories(socket.resolveSibling("sys/bus/pci/devices/" + address));
        Files.writeString(device.resolve("vendor"), "0x" + vendor + "\n");
        Files.writeString(device.resolve("device"), "0x2330\n");
        Files.writeString(device.resolve("class"), "0x" + classCode + "\n");
    }
}
