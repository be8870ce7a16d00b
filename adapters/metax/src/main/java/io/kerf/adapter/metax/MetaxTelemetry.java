package io.kerf.adapter.metax;

import io.kerf.adapter.metax.mxsml.Device;
import io.kerf.adapter.metax.mxsml.Device.Clock;
import io.kerf.adapter.metax.mxsml.Device.Engine;
import io.kerf.adapter.metax.mxsml.Device.Sensor;
import io.kerf.adapter.metax.mxsml.MxsmlException;
import io.kerf.api.adapter.Measure;
import io.kerf.api.adapter.Readings;
import java.util.EnumMap;
import java.util.Map;

/** One reading of a GPU's sensors. */
final class MetaxTelemetry {
    private static final double KIB = 1024;
    private static final double MEGABYTE = 1e6;

    private final Map<Measure, Double> values = new EnumMap<>(Measure.class);

    private interface Query {
        double run() throws MxsmlException;
    }

    private MetaxTelemetry() {}

    static Readings read(Device device, String brand) throws MxsmlException {
        // The N family computes on other engines than the rest.
        boolean inference = brand.equals("N");
        var sensors = new MetaxTelemetry();
        Device.Memory memory = device.memory();
        sensors.add(Measure.MEMORY_USED_BYTES, () -> memory.usedKiB() * KIB);
        sensors.add(Measure.MEMORY_FREE_BYTES, () -> (memory.totalKiB() - memory.usedKiB()) * KIB);
        sensors.add(Measure.CORE_TEMPERATURE_CELSIUS, () -> device.celsius(Sensor.HOTSPOT));
        sensors.add(Measure.MEMORY_TEMPERATURE_CELSIUS, () -> device.celsius(Sensor.HBM));
        sensors.add(Measure.POWER_WATTS, device::watts);
        sensors.add(Measure.CORE_CLOCK_MHZ, () -> device.megahertz(inference ? Clock.DLA : Clock.XCORE));
        sensors.add(Measure.MEMORY_CLOCK_MHZ, () -> device.megahertz(inference ? Clock.MC : Clock.MC0));
        sensors.add(Measure.BUSY_PERCENT, () -> device.busyPercent(inference ? Engine.DLA : Engine.XCORE));
        sensors.add(Measure.ENCODER_BUSY_PERCENT, () -> device.busyPercent(Engine.VPUE));
        sensors.add(Measure.DECODER_BUSY_PERCENT, () -> device.busyPercent(Engine.VPUD));
        sensors.addThroughput(device);
        return new Readings(device.id(), sensors.values);
    }

    private void add(Measure measure, Query query) {
        try {
            values.put(measure, query.run());
        } catch (MxsmlException unreadable) {
            // Which sensors there are depends on the family, and a virtual function has few.
        }
    }

    private void addThroughput(Device device) {
        add(Measure.PCIE_SENT_BYTES_PER_SECOND, () -> {
            Device.Throughput throughput = device.pcieThroughput();
            values.put(Measure.PCIE_RECEIVED_BYTES_PER_SECOND, throughput.receivedMegabytes() * MEGABYTE);
            return throughput.sentMegabytes() * MEGABYTE;
        });
    }
}
