package io.kerf.controller.gpuclass;

/** What the quantity of a limit stands for. {@link GpuResource#amountOf} reads it. */
public sealed interface Amount {
    /** How many devices a claim for it is allocated. */
    int devices();

    /** Devices for the claim alone. */
    record Devices(int devices) implements Amount {}

    /** One share of one device. */
    record Percent(int percent) implements Amount {
        @Override
        public int devices() {
            return 1;
        }
    }
}
