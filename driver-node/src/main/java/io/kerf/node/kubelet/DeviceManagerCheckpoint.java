package io.kerf.node.kubelet;

import io.kerf.node.kubelet.wire.plugin.ContainerAllocateResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The kubelet's own record of its device plugins. The format is not an API. */
public record DeviceManagerCheckpoint(Path kubeletDirectory) {
    /**
     * Nothing else tells a plugin that the kubelet has forgotten from one that it is waiting for after a restart: the
     * Node shows both at zero. A file that cannot be read lists nothing.
     */
    public boolean lists(String resource) {
        return resources().contains(resource);
    }

    /** All that it {@link #lists}. */
    List<String> resources() {
        try {
            return List.copyOf(read().path("RegisteredDevices").propertyNames());
        } catch (IOException | JacksonException _) {
            return List.of();
        }
    }

    boolean exists() {
        return Files.exists(file());
    }

    /**
     * Whether a plugin answered with this variable when it allocated devices to the container. Unlike the pod-resources
     * API, the file knows init containers and pods' UIDs, and is complete right after a restart.
     */
    public boolean hasVariable(String podUid, String container, String variable) throws IOException {
        try {
            for (JsonNode entry : read().path("PodDeviceEntries")) {
                if (entry.path("PodUID").asString("").equals(podUid)
                        && entry.path("ContainerName").asString("").equals(container)
                        && entry.hasNonNull("AllocResp")
                        && ContainerAllocateResponse.parseFrom(
                                        entry.path("AllocResp").binaryValue())
                                .containsEnvs(variable)) {
                    return true;
                }
            }
            return false;
        } catch (NoSuchFileException _) {
            return false;
        } catch (JacksonException e) {
            throw new IOException(
                    "the kubelet's checkpoint of device plugins is damaged: " + e.getOriginalMessage(), e);
        }
    }

    /** The devices of one resource that the kubelet has given to one container. */
    public record ContainerDevices(String podUid, String container, String resource, List<String> ids) {}

    /** The kubelet writes the file before it admits a pod, so it is complete for a container that is about to start. */
    public List<ContainerDevices> containerDevices() throws IOException {
        try {
            return read().path("PodDeviceEntries")
                    .valueStream()
                    .map(entry -> new ContainerDevices(
                            entry.path("PodUID").asString(""),
                            entry.path("ContainerName").asString(""),
                            entry.path("ResourceName").asString(""),
                            entry.path("DeviceIDs")
                                    .valueStream()
                                    .flatMap(JsonNode::valueStream)
                                    .map(id -> id.asString(""))
                                    .distinct()
                                    .toList()))
                    .toList();
        } catch (JacksonException e) {
            throw new IOException(
                    "the kubelet's checkpoint of device plugins is damaged: " + e.getOriginalMessage(), e);
        }
    }

    private Path file() {
        return kubeletDirectory.resolve("device-plugins/kubelet_internal_checkpoint");
    }

    private JsonNode read() throws IOException {
        return JsonMapper.shared().readTree(Files.readAllBytes(file())).path("Data");
    }
}
