package io.kerf.node.kubelet;

import io.kerf.node.checkpoint.Checkpoint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The kubelet's folder of pods. A pod has an entry from before its claims are prepared until its containers have ended.
 * The pod-resources socket would not do: it stops listing a pod that was deleted by force while that still runs.
 */
public record KubeletPods(Path directory) {
    public Set<String> uids() throws IOException {
        String[] names = directory.toFile().list();
        if (names == null) {
            throw new IOException("cannot list " + directory);
        }
        return new HashSet<>(Arrays.asList(names));
    }

    /** Also true if the folder cannot be seen. */
    public boolean mayRunAny(List<String> uids) {
        return !Files.isDirectory(directory)
                || uids.stream()
                        .filter(Checkpoint::isValidUid)
                        .anyMatch(uid -> !Files.notExists(directory.resolve(uid)));
    }
}
