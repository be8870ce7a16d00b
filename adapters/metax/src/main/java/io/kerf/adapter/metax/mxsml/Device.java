package io.kerf.adapter.metax.mxsml;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.Native;
import io.kerf.adapter.metax.mxsml.Structs.BoardWayElectricInfo;
import io.kerf.adapter.metax.mxsml.Structs.DeviceInfo;
import io.kerf.adapter.metax.mxsml.Structs.DeviceUnavailableReasonInfo;
import io.kerf.adapter.metax.mxsml.Structs.EccErrorCount;
import io.kerf.adapter.metax.mxsml.Structs.MemoryInfo;
import io.kerf.adapter.metax.mxsml.Structs.PcieThroughput;
import java.util.Arrays;
import java.util.List;

/** One GPU, for as long as its library is open. */
public final class Device {
    private static final List<String> BRANDS = List.of("", "N", "C", "G", "X");
    private static final int VERSION_DRIVER = 1;
    private static final int VERSION_INFO_SIZE = 64;
    private static final int TOPOLOGY_METAXLINK = 5;
    private static final int BOARD_WAY_SIZE = 3;
    private static final int MAX_CLOCKS = 9;

    private final Functions functions;
    private final int id;

    /** The {@code brand} is a letter for the GPU's family, or empty. */
    public record Identity(String address, String uuid, String name, String brand) {}

    public record Memory(long totalKiB, long usedKiB) {}

    public record Throughput(int receivedMegabytes, int sentMegabytes) {}

    public enum Sensor {
        HOTSPOT(0),
        HBM(15);

        private final int value;

        Sensor(int value) {
            this.value = value;
        }
    }

    public enum Clock {
        DLA(1),
        MC(2),
        MC0(3),
        XCORE(11);

        private final int value;

        Clock(int value) {
            this.value = value;
        }
    }

    public enum Engine {
        DLA(0),
        VPUE(1),
        VPUD(2),
        XCORE(4);

        private final int value;

        Engine(int value) {
            this.value = value;
        }
    }

    Device(Functions functions, int id) {
        this.functions = functions;
        this.id = id;
    }

    /** The number by which mx-smi calls the GPU. */
    public int id() {
        return id;
    }

    public Identity identity() throws MxsmlException {
        var info = new DeviceInfo();
        functions.mxSmlGetDeviceInfo(id, info);
        String brand = info.brand >= 0 && info.brand < BRANDS.size() ? BRANDS.get(info.brand) : "";
        return new Identity(text(info.bdfId), text(info.uuid), text(info.deviceName), brand);
    }

    public String driverVersion() throws MxsmlException {
        byte[] version = new byte[VERSION_INFO_SIZE];
        functions.mxSmlGetDeviceVersion(id, VERSION_DRIVER, version, new int[] {version.length});
        return text(version);
    }

    public boolean hasMetaxLinkTo(Device other) throws MxsmlException {
        int[] level = new int[1];
        functions.mxSmlGetDeviceTopology(id, other.id, level);
        return level[0] == TOPOLOGY_METAXLINK;
    }

    public boolean isAvailable() throws MxsmlException {
        int[] state = new int[1];
        functions.mxSmlGetDeviceState(id, state);
        return state[0] != 0;
    }

    public String whyUnavailable() throws MxsmlException {
        var reason = new DeviceUnavailableReasonInfo();
        functions.mxSmlGetDeviceUnavailableReason(id, reason);
        return "%s (code %d)".formatted(text(reason.unavailableReason), reason.unavailableCode);
    }

    /** In SRAM and DRAM together. */
    public long uncorrectableErrors() throws MxsmlException {
        var counts = new EccErrorCount();
        functions.mxSmlGetTotalEccErrors(id, counts);
        return Integer.toUnsignedLong(counts.sramUE) + Integer.toUnsignedLong(counts.dramUE);
    }

    public Memory memory() throws MxsmlException {
        var memory = new MemoryInfo();
        functions.mxSmlGetMemoryInfo(id, memory);
        return new Memory(memory.vramTotal, memory.vramUse);
    }

    public double celsius(Sensor sensor) throws MxsmlException {
        int[] hundredths = new int[1];
        functions.mxSmlGetTemperatureInfo(id, sensor.value, hundredths);
        return hundredths[0] / 100.0;
    }

    /** Of the first unit in that clock domain. */
    public int megahertz(Clock clock) throws MxsmlException {
        int[] megahertz = new int[MAX_CLOCKS];
        functions.mxSmlGetClocks(id, clock.value, new int[] {megahertz.length}, megahertz);
        return megahertz[0];
    }

    /** The sum of the board's supplies. */
    public double watts() throws MxsmlException {
        var rails = (BoardWayElectricInfo[]) new BoardWayElectricInfo().toArray(BOARD_WAY_SIZE);
        int[] count = {rails.length};
        functions.mxSmlGetBoardPowerInfo(id, count, rails);
        return Arrays.stream(rails)
                        .limit(count[0])
                        .mapToLong(rail -> rail.power)
                        .sum()
                / 1000.0;
    }

    public int busyPercent(Engine engine) throws MxsmlException {
        int[] percent = new int[1];
        functions.mxSmlGetDeviceIpUsage(id, engine.value, percent);
        return percent[0];
    }

    /** In a second. */
    public Throughput pcieThroughput() throws MxsmlException {
        var throughput = new PcieThroughput();
        functions.mxSmlGetPcieThroughput(id, throughput);
        return new Throughput(throughput.rx, throughput.tx);
    }

    public Sgpus sgpus() {
        return new Sgpus(functions, id);
    }

    /** Some of the library's strings are read from sysfs, so they may end in a newline. */
    static String text(byte[] bytes) {
        return Native.toString(bytes, UTF_8).strip();
    }
}
