package io.kerf.node;

import io.kerf.api.adapter.Adapter;
import io.kerf.contract.AdapterServer;
import io.kerf.contract.RemoteAdapter;
import io.kerf.contract.conformance.Conformance;
import io.kerf.node.adapters.SupportedVendors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** NVIDIA's adapter behind a socket, as the chart sets it up with {@code builtIn=false}. */
final class NvidiaContainer implements AutoCloseable {
    private static final String ENTRY = """
            name: nvidia
            layouts: {label: nvidia.com/mig.config}
            devicePlugin: {configLabel: nvidia.com/device-plugin.config, rivalSockets: [nvidia-gpu, nvidia-mig-, nvidiaGPU]}
            """;

    /** What the node has in place of the adapter. */
    final RemoteAdapter remote;

    private final Adapter adapter;
    private final Path socket;
    private AdapterServer server;

    /** Does not serve yet. */
    NvidiaContainer(Adapter adapter, Path root) throws IOException {
        Path vendors = Files.createDirectories(root.resolve("vendors"));
        Files.writeString(vendors.resolve("10de"), ENTRY);
        this.adapter = adapter;
        socket = root.resolve("nvidia/adapter.sock");
        remote = (RemoteAdapter) new SupportedVendors(adapter, root, Conformance.TIMEOUT)
                .read(vendors)
                .getFirst();
    }

    void start() throws IOException {
        server = AdapterServer.serve(adapter, socket);
    }

    void stop() {
        if (server != null) {
            server.close();
            server = null;
        }
    }

    @Override
    public void close() {
        remote.close();
        stop();
        adapter.disconnect();
    }
}
