package io.kerf.controller.admission.pod;

import static io.kerf.controller.admission.AdmissionResponse.allow;
import static io.kerf.controller.admission.AdmissionResponse.deny;
import static io.kerf.controller.admission.AdmissionResponse.ofEach;
import static io.kerf.controller.admission.AdmissionResponse.warn;

import io.kerf.controller.admission.AdmissionResponse;
import java.util.List;
import java.util.Optional;

/**
 * Refuses a pod whose containers would stop sharing memory. An MPS client needs its daemon's {@code /dev/shm}, which
 * takes the place of the pod's, so only containers of one share have the same. The others cannot be given it: the pods
 * of the whole device would see what they put there.
 *
 * @param devices what the pod's claims ask of Kerf
 */
public record SharedMemory(List<ClaimedDevice> devices) {
    static final String PATH = "/dev/shm";

    /** A request of one of the pod's claims. The request's name is empty where the claim has no other. */
    public record ClaimedDevice(String claim, String request, boolean mps) {
        boolean isUsedBy(ContainerSummary.ClaimUse use) {
            return use.claim().equals(claim)
                    && (use.request().isEmpty()
                            || request.isEmpty()
                            || use.request().equals(request));
        }
    }

    public AdmissionResponse check(List<ContainerSummary> containers) {
        return ofEach(
                containers.stream().filter(each -> !sharesOf(each).isEmpty()).toList(),
                client -> ofEach(containers, other -> other.equals(client) ? allow() : check(client, other)));
    }

    private AdmissionResponse check(ContainerSummary client, ContainerSummary other) {
        Optional<String> volume = client.volumeAt(PATH);
        boolean samePlace = other.volumeAt(PATH).equals(volume);
        if (samePlace && devicesOf(other).containsAll(sharesOf(client))) {
            return allow();
        }
        if (volume.isPresent()) {
            return other.mountsVolume(volume.get())
                    ? refuse(client, other, "the volume \"%s\"".formatted(volume.get()))
                    : allow();
        }
        if (!samePlace) {
            return allow();
        }
        // NCCL and CUDA's own IPC go through it unasked. Of any other container, nothing says that it does.
        return client.lasting() && other.lasting() && !devicesOf(other).isEmpty()
                ? refuse(client, other, "the pod's " + PATH)
                : warn("%s gets its MPS daemon's %s, and does not see that of %s".formatted(client, PATH, other));
    }

    private static AdmissionResponse refuse(ContainerSummary client, ContainerSummary other, String shared) {
        return deny(
                ("%1$s shares %2$s with %3$s, but under MPS it gets its daemon's %4$s instead; if they pass nothing that way,"
                                + " mount an emptyDir at %4$s in %1$s alone; if they do, use time-slicing, or one ResourceClaim for both")
                        .formatted(client, shared, other, PATH));
    }

    private List<ClaimedDevice> sharesOf(ContainerSummary container) {
        return devicesOf(container).stream().filter(ClaimedDevice::mps).toList();
    }

    private List<ClaimedDevice> devicesOf(ContainerSummary container) {
        return devices.stream()
                .filter(device -> container.claims().stream().anyMatch(device::isUsedBy))
                .toList();
    }
}
