package io.kerf.controller.admission.pod;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A container of a pod under review.
 *
 * @param path its JSON pointer in the pod
 * @param lasting whether it runs for the pod's whole life; an ordinary init container hands its devices on
 */
public record ContainerSummary(
        String name,
        String path,
        boolean lasting,
        Map<String, String> limits,
        Map<String, String> requests,
        List<ClaimUse> claims,
        List<VolumeMount> mounts) {

    /** The request is empty where it uses the whole claim. */
    record ClaimUse(String claim, String request) {}

    record VolumeMount(String volume, String path) {}

    ContainerSummary withAmounts(Map<String, String> otherLimits, Map<String, String> otherRequests) {
        return new ContainerSummary(name, path, lasting, otherLimits, otherRequests, claims, mounts);
    }

    /** The resources that it names, as it spells them. */
    List<String> resourceNames() {
        return Stream.concat(limits.keySet().stream(), requests.keySet().stream())
                .distinct()
                .sorted()
                .toList();
    }

    Optional<String> volumeAt(String folder) {
        return mounts.stream()
                .filter(mount -> mount.path().replaceAll("/+$", "").equals(folder))
                .map(VolumeMount::volume)
                .findAny();
    }

    boolean mountsVolume(String volume) {
        return mounts.stream().anyMatch(mount -> mount.volume().equals(volume));
    }

    @Override
    public String toString() {
        return "container \"" + name + "\"";
    }
}
