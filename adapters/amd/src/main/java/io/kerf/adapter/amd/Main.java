package io.kerf.adapter.amd;

import io.kerf.contract.AdapterServer;

/** The entry point of the adapter's container. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) throws InterruptedException {
        AdapterServer.run(host -> new AmdAdapter(host.hostRoot(), host.sysRoot()));
    }
}
