package io.kerf.controller.admission;

import io.kerf.controller.webhook.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/**
 * Refuses a pod whose containers would stop sharing memory. An MPS client needs its daemon's {@code /dev/shm}, which
 * takes the place of the pod's, so only containers of one share have the same. The others cannot be given it: the pods
 * of the whole device would see what they put there.
 *
 * @param devices what the pod's claims ask of Kerf
 */
record SharedMemory(List<Device> devices) {
    static final String PATH = "/dev/shm";

    /** A request of one of the pod's claims. The request's name is empty where the claim is used only as a whole. */
    record Device(String claim, String request, boolean mps) {}

    Verdict check(List<Container> containers) {
        List<String> warnings = new ArrayList<>();
        for (Container client : containers) {
            List<Device> shares = devicesOf(client).stream().filter(Device::mps).toList();
            Optional<String> volume = client.volumeAt(PATH);
            for (Container other : shares.isEmpty() ? List.<Container>of() : containers) {
                boolean sameDaemon = devicesOf(other).containsAll(shares);
                if (volume.isPresent()) {
                    if (other.mounts(volume.get())
                            && !(sameDaemon && other.volumeAt(PATH).equals(volume))
                            && !other.equals(client)) {
                        return refusal(client, other, "the volume \"%s\"".formatted(volume.get()));
                    }
                } else if (!sameDaemon && other.volumeAt(PATH).isEmpty()) {
                    // NCCL and CUDA's own IPC go through it unasked. Of any other container nothing says that it does.
                    if (client.lasting() && other.lasting() && usesGpu(other)) {
                        return refusal(client, other, "the pod's " + PATH);
                    }
                    warnings.add(
                            "%s gets its MPS daemon's %s, and does not see that of %s".formatted(client, PATH, other));
                }
            }
        }
        return Verdict.allow(warnings);
    }

    private static Verdict refusal(Container client, Container other, String shared) {
        return new Verdict.Denied(
                ("%s shares %s with %s, but under MPS it gets its daemon's %s instead; if they pass nothing that way,"
                                + " mount an emptyDir at %4$s in %1$s alone; if they do, use time-slicing, or one ResourceClaim for both")
                        .formatted(client, shared, other, PATH));
    }

    private boolean usesGpu(Container container) {
        return !devicesOf(container).isEmpty();
    }

    private List<Device> devicesOf(Container container) {
        return devices.stream()
                .filter(device ->
                        container.resources().path("claims").valueStream().anyMatch(claim -> uses(claim, device)))
                .toList();
    }

    private static boolean uses(JsonNode claim, Device device) {
        String request = claim.path("request").asString("");
        return claim.path("name").asString("").equals(device.claim())
                && (request.isEmpty() || device.request().isEmpty() || request.equals(device.request()));
    }
}
