package io.kerf.node.mps;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.WaitingClient;
import java.nio.file.Path;
import java.util.List;

/**
 * Where kerf-mps is.
 *
 * @param vendor on whose nodes kerf-mps runs
 * @param namespace that of Kerf's pods
 * @param directory the folder shared with kerf-mps
 */
public record MpsSettings(String vendor, String namespace, Path directory, Queues queues) {
    /** The queues of the node's MPS daemons. */
    public interface Queues {
        List<WaitingClient> waitingClients() throws AdapterException;
    }
}
