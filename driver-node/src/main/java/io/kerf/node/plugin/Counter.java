package io.kerf.node.plugin;

import io.kerf.node.prepare.ClaimException;
import java.io.IOException;
import java.util.List;
import java.util.Set;

/** What the kubelet asks of one resource, for one container. */
public interface Counter {
    /** Only a hint, which may name too few. */
    List<String> prefer(String resource, Set<String> available, Set<String> required, int size);

    /** Makes the units ready, and returns their CDI ids. A refusal fails the pod for good. */
    List<String> allocate(String resource, List<String> ids) throws ClaimException;

    /** Whether the kubelet has to call {@link #preStart}. It then starts no container while the plugin is away. */
    boolean requiresPreStart(String resource) throws IOException;

    /** Comes before each start of a container. After a refusal the pod waits, and the kubelet asks again. */
    void preStart(String resource, List<String> ids) throws ClaimException;
}
