package io.kerf.node.deviceplugin;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.kerf.api.device.DeviceName;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SharedMemoryCheckTest {
    private static final DeviceName DEVICE = DeviceName.of("gpu-0000-18-00-0-mps");

    @ParameterizedTest
    @CsvSource({
        "shm, shm, same,  passed",
        "shm, shm, none,  held",
        "   ,    , other, held",
        "   ,    , none,  warned",
        "own,    , other, passed",
        "   , own, other, passed"
    })
    void besideAnMpsContainer(String volume, String othersVolume, String othersDevice, String outcome) {
        PodSpec pod = new PodSpecBuilder()
                .withContainers(container("a", volume), container("b", othersVolume))
                .build();
        Map<String, DeviceName> devices =
                othersDevice.equals("same") ? Map.of("a", DEVICE, "b", DEVICE) : Map.of("a", DEVICE);

        assertThat(SharedMemoryCheck.find(pod, devices, othersDevice.equals("none") ? Set.of("a") : Set.of("a", "b"))
                        .map(split -> split.declared() ? "held" : "warned")
                        .orElse("passed"))
                .isEqualTo(outcome);
    }

    private static Container container(String name, String volume) {
        var container = new ContainerBuilder().withName(name);
        if (volume != null) {
            container
                    .addNewVolumeMount()
                    .withName(volume)
                    .withMountPath("/dev/shm/")
                    .endVolumeMount();
        }
        return container.build();
    }
}
