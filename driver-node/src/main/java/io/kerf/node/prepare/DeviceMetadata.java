package io.kerf.node.prepare;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.kerf.api.Names;
import io.kerf.cdi.ContainerEdits;
import io.kerf.kube.resource.KubeletQuirk;
import io.kerf.node.checkpoint.AtomicFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The files of Kubernetes' device metadata protocol (KEP-5304), one for each request. KubeVirt reads a GPU's address there. */
public final class DeviceMetadata {
    private static final String IN_CONTAINER = "/var/run/kubernetes.io/dra-device-attributes";
    private static final Pattern NAME = Pattern.compile("[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?");

    private final Path directory;
    private final Predicate<KubeletQuirk> kubelet;

    /** The folder has the same path here and on the host. */
    DeviceMetadata(Path directory, Predicate<KubeletQuirk> kubelet) {
        this.kubelet = kubelet;
        this.directory = directory;
    }

    /** Where a container finds the request's file. Anyone who writes a claim can also write its annotation. */
    public static String pathInContainer(Allocation allocation, String request) throws ClaimException {
        String podClaimName = allocation.podClaimName();
        return String.join(
                "/",
                IN_CONTAINER,
                podClaimName == null
                        ? "resourceclaims/"
                                + checked("the claim's name", allocation.owner().name())
                        : "resourceclaimtemplates/"
                                + checked("the annotation " + Allocation.POD_CLAIM_NAME, podClaimName),
                checked("a request's name", request),
                Names.DRIVER + "-metadata.json");
    }

    private static String checked(String what, String name) throws ClaimException {
        if (!NAME.matcher(name).matches()) {
            throw new ClaimException(what + " must be a DNS name, since it names a folder in the container");
        }
        return name;
    }

    /** Returns the mount. A file that is already right is left alone, so a repeat needs no room on the disk. */
    ContainerEdits write(Allocation allocation, String request) throws ClaimException, IOException {
        String target = pathInContainer(allocation, request);
        Path file = directory.resolve(prefix(allocation.owner().uid()) + request + ".json");
        byte[] content = content(allocation, request).getBytes(UTF_8);
        if (Files.notExists(file) || !Arrays.equals(Files.readAllBytes(file), content)) {
            AtomicFile.write(file, content);
        }
        var mount = new ContainerEdits.Mount(file.toString(), target, List.of("ro", "nosuid", "nodev", "bind"));
        return new ContainerEdits(List.of(), List.of(), List.of(mount), List.of());
    }

    /** A stream of JSON objects, one for each version, with the newest first. */
    private String content(Allocation allocation, String request) {
        List<AllocatedDevice> devices = allocation.devices().stream()
                .filter(allocated -> allocated.request().equals(request))
                .toList();
        // KubeVirt looks for the request under the name that the pod uses, and would not find it with a subrequest's.
        ObjectNode alpha = object("v1alpha1", allocation, request, devices);
        if (kubelet.test(KubeletQuirk.PREDATES_BETA_METADATA)) {
            return alpha.toString();
        }
        return object("v1beta1", allocation, devices.getFirst().requestRef(), devices) + "\n" + alpha + "\n";
    }

    private static ObjectNode object(
            String version, Allocation allocation, String request, List<AllocatedDevice> devices) {
        ObjectNode json = JsonMapper.shared()
                .createObjectNode()
                .put("apiVersion", "metadata.resource.k8s.io/" + version)
                .put("kind", "DeviceMetadata");
        json.putObject("metadata")
                .put("name", allocation.owner().name())
                .put("namespace", allocation.owner().namespace())
                .put("uid", allocation.owner().uid())
                .put("generation", 1);
        if (allocation.podClaimName() != null) {
            json.put("podClaimName", allocation.podClaimName());
        }
        ArrayNode entries =
                json.putArray("requests").addObject().put("name", request).putArray("devices");
        for (AllocatedDevice allocated : devices) {
            entries.addObject()
                    .put("driver", Names.DRIVER)
                    .put("pool", allocation.pool())
                    .put("name", allocated.device().toString())
                    .putObject("attributes")
                    .putObject("resource.kubernetes.io/pciBusID")
                    .put("string", allocated.hardware().card().toString());
        }
        return json;
    }

    void remove(String uid) throws IOException {
        List<Path> files;
        try (Stream<Path> entries = Files.list(directory)) {
            files = entries.filter(file -> String.valueOf(file.getFileName()).startsWith(prefix(uid)))
                    .toList();
        } catch (NoSuchFileException beforeTheFirstFile) {
            return;
        }
        for (Path file : files) {
            Files.deleteIfExists(file);
        }
    }

    private static String prefix(String uid) {
        return uid + "_";
    }
}
