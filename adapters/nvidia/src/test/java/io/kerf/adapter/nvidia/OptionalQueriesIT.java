package io.kerf.adapter.nvidia;

import static io.kerf.adapter.nvidia.Machine.FIRST;
import static io.kerf.adapter.nvidia.Machine.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Telemetry;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Isolated("reads the process's log")
class OptionalQueriesIT {
    /** Without these, Kerf cannot tell what a pod would get, or whether the GPU is well. */
    private static final Set<String> ESSENTIAL = Set.of(
            "InitWithFlags",
            "SystemGetDriverVersion",
            "DeviceGetHandleByPciBusId",
            "DeviceGetUUID",
            "DeviceGetMemoryInfo",
            "DeviceGetMigMode",
            "DeviceGetFieldValues",
            "DeviceGetGpuFabricInfo",
            "DeviceGetSupportedEventTypes",
            "EventSetCreate",
            "DeviceRegisterEvents",
            "EventSetWait");

    private final Logger log = Logger.getLogger("io.kerf.nvml.OptionalQueries");
    private final List<String> warnings = new CopyOnWriteArrayList<>();

    @TempDir
    Path host;

    @BeforeEach
    void listen() {
        log.setFilter(entry -> {
            if (entry.getLevel().equals(Level.WARNING)) {
                warnings.add(new SimpleFormatter().formatMessage(entry));
            }
            return false;
        });
    }

    @AfterEach
    void stopListening() {
        log.setFilter(null);
    }

    @Test
    void everyOtherCallThatReadsAGpuMayFailAndIsLoggedOnce() throws Exception {
        try (Machine machine = new Machine(host, "--gpus h100")) {
            readAll(machine);
            assertThat(warnings).isEmpty();
            Set<String> optional = new TreeSet<>(machine.calls().keySet());
            optional.removeAll(ESSENTIAL);
            assertThat(optional).contains("SystemGetCudaDriverVersion", "DeviceGetName", "DeviceGetPowerUsage");

            for (String call : optional) {
                machine.adapter.disconnect();
                machine.gpusim("fail %s UNKNOWN".formatted(call));
                warnings.clear();

                readAll(machine);
                assertThat(warnings).as(call).isNotEmpty().allMatch(line -> line.contains(call));
                readAll(machine);
                assertThat(warnings).as(call).doesNotHaveDuplicates();
                machine.gpusim("clear");
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "SystemGetCudaDriverVersion, cuda",
        "DeviceGetName, name",
        "DeviceGetArchitecture, architecture",
        "DeviceGetCudaComputeCapability, compute capability",
        "DeviceGetVirtualizationMode, vgpu",
        "DeviceGetNvLinkState, link group",
        "DeviceGetMinorNumber, device file",
        "DeviceGetIndex, index"
    })
    void aFailureCostsOnlyItsOwnValueAndOnlyWhileItLasts(String call, String value) throws Exception {
        try (Machine machine = new Machine(host, "--gpus h100")) {
            Map<String, String> all = readAll(machine);
            machine.adapter.disconnect();
            machine.gpusim("fail %s UNKNOWN".formatted(call));

            Map<String, String> rest = readAll(machine);
            assertThat(all.keySet().stream().filter(key -> !all.get(key).equals(rest.get(key))))
                    .containsExactly(value);

            machine.gpusim("clear");
            assertThat(readAll(machine)).isEqualTo(all);
        }
    }

    @Test
    void theCudaVersionNeedsNoLibcudaOnTheLoadersPath() throws Exception {
        try (Machine machine = new Machine(host, "--gpus t4 --driver 550.163.01")) {
            assertThat(readAll(machine)).containsEntry("cuda", "12.4");
        }
    }

    @Test
    void aGpuThatIsLostInAnOptionalQueryIsLost() throws Exception {
        try (Machine machine = new Machine(host, "--gpus t4")) {
            machine.gpusim("fail DeviceGetName GPU_IS_LOST");
            assertFails(Reason.CARD_LOST, () -> machine.adapter.inspect(FIRST));
        }
    }

    @Test
    void profilesAreEssentialWhileTheyCouldHidePartitions() throws Exception {
        try (Machine machine = new Machine(host, "--gpus h100")) {
            machine.nvidiaSmi("-mig 1");
            machine.gpusim("fail DeviceGetGpuInstanceProfileInfo UNKNOWN");
            assertFails(Reason.FAILED, () -> machine.adapter.inspect(FIRST));
        }
    }

    @Test
    void aDriverThatKeepsItsEventsToItselfIsLogged() throws Exception {
        try (Machine machine = new Machine(host, "--gpus t4")) {
            machine.gpusim("fail DeviceRegisterEvents NO_PERMISSION");
            readAll(machine);
            assertThat(warnings).singleElement().asString().contains("0000:18:00.0", "XID", "NO_PERMISSION");
        }
    }

    /** All that the node asks of an idle GPU. */
    private static Map<String, String> readAll(Machine machine) throws AdapterException {
        Card card = machine.adapter.inspect(FIRST);
        assertThat(machine.adapter.newFaults(FIRST)).isEmpty();
        assertThat(machine.adapter.diagnose(FIRST).fault()).isNull();
        Telemetry telemetry = machine.adapter.telemetry(FIRST);
        Map<String, String> values = new TreeMap<>(machine.adapter.labelDetails(FIRST));
        values.put("name", card.capabilities().productName());
        values.put("architecture", card.capabilities().architecture());
        values.put("compute capability", "" + card.capabilities().computeCapability());
        values.put("profiles", card.capabilities().profiles().toString());
        values.put("strategies", card.capabilities().strategies().toString());
        values.put("link group", card.linkGroup());
        values.put("device file", "" + telemetry.deviceFile());
        values.put("index", "" + telemetry.card().index());
        return values;
    }
}
