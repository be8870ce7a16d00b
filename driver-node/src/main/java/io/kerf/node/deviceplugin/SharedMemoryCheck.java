package io.kerf.node.deviceplugin;

import static java.util.Comparator.comparing;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.kerf.api.device.DeviceName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** An MPS container has its daemon's {@code /dev/shm}, and so shares it only with the containers on the same device. */
final class SharedMemoryCheck {
    private static final Pattern PATH = Pattern.compile("/*dev/+shm/*");

    /** @param declared whether the pod shows that they share it: by a volume, or in that both compute on GPUs */
    record Split(String mpsContainer, String other, boolean declared) {
        String message() {
            return ("container \"%s\" gets the /dev/shm of its MPS daemon, and so cannot share one with container \"%s\", which is not on"
                            + " the same MPS device; if they need not share it, mount an emptyDir of its own at /dev/shm in one of them")
                    .formatted(mpsContainer, other);
        }
    }

    private SharedMemoryCheck() {}

    /**
     * The first pair of containers that would no longer share it, a declared one before any other.
     *
     * @param mpsDevices by container
     * @param withGpus the containers that have a device of any kind
     */
    static Optional<Split> find(PodSpec pod, Map<String, DeviceName> mpsDevices, Set<String> withGpus) {
        List<Container> all = Stream.concat(pod.getInitContainers().stream(), pod.getContainers().stream())
                .toList();
        Predicate<Container> lasts =
                each -> pod.getContainers().contains(each) || "Always".equals(each.getRestartPolicy());
        List<Split> splits = new ArrayList<>();
        for (Container mps : all) {
            DeviceName device = mpsDevices.get(mps.getName());
            Optional<String> volume = volume(mps);
            for (Container other : all) {
                if (device == null || device.equals(mpsDevices.get(other.getName()))) {
                    continue;
                }
                if (volume.isPresent()
                        && other.getVolumeMounts().stream()
                                .anyMatch(mount -> volume.get().equals(mount.getName()))) {
                    splits.add(new Split(mps.getName(), other.getName(), true));
                } else if (volume.isEmpty() && volume(other).isEmpty() && lasts.test(mps) && lasts.test(other)) {
                    splits.add(new Split(mps.getName(), other.getName(), withGpus.contains(other.getName())));
                }
            }
        }
        return splits.stream().min(comparing(split -> !split.declared()));
    }

    private static Optional<String> volume(Container container) {
        return container.getVolumeMounts().stream()
                .filter(mount -> PATH.matcher(mount.getMountPath()).matches())
                .map(VolumeMount::getName)
                .findFirst();
    }
}
