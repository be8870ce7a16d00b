package io.kerf.controller.pending;

import io.kerf.controller.capacity.Amounts;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.scheduler.NodeConstraints;
import java.util.List;

/**
 * What a waiting pod lacks of Kerf's. The pods of one Job have equal needs, and are explained once.
 *
 * @param options each would satisfy it; there are several only if a claim has alternatives
 */
record PodDemand(List<List<Request>> options, NodeConstraints reach) {

    /** What the name of a DeviceClass stands for. */
    sealed interface Source {
        record Offered(GpuResource offer) implements Source {}

        record HandWritten(String name, List<String> selectors) implements Source {}

        /** A vendor's name that is still in a pod, though the scheduler lacks the gate to make a claim of it. */
        record Unrouted(String name) implements Source {}

        /** The name would be Kerf's, but no class offers it. */
        record Missing(String name, String why) implements Source {}
    }

    /** The requests with the same tie must all get devices with one value of the attribute. */
    record Tie(int id, String attribute) {}

    /**
     * Some devices, or shares of devices.
     *
     * @param count {@link #ALL} for every device of the node that matches
     * @param shared whether it asks for a capacity that only shared devices have
     * @param apart whether each share must be of another device
     */
    record Request(
            Source source,
            List<String> selectors,
            List<Tie> ties,
            long count,
            Amounts each,
            boolean shared,
            boolean apart) {
        static final long ALL = 0;

        Request times(long other) {
            return new Request(source, selectors, ties, other, each, shared, apart);
        }

        String name() {
            return switch (source) {
                case Source.Offered offered -> offered.offer().resourceName();
                case Source.HandWritten handWritten -> "DeviceClass " + handWritten.name();
                case Source.Unrouted unrouted -> unrouted.name();
                case Source.Missing missing -> missing.name();
            };
        }

        @Override
        public String toString() {
            String amount = count == ALL ? "all" : Long.toString(count);
            if (shared) {
                amount += (count == 1 ? " share of " : " shares of ") + each.percent() + "%";
            }
            return amount + " of " + name()
                    + (each.memoryMiB() > 0 ? " with " + each.memoryMiB() + "Mi" : "")
                    + (selectors.isEmpty() ? "" : " matching its selectors")
                    + (ties.isEmpty() ? "" : " with the same " + ties.getFirst().attribute());
        }
    }
}
