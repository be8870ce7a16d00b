package io.kerf.adapter.nvidia;

import io.kerf.adapter.nvidia.DriverFiles.Library;
import io.kerf.api.host.FileBackedCache;
import io.kerf.api.host.Root.Entry;
import io.kerf.cdi.ContainerEdits;
import io.kerf.cdi.ContainerEdits.Hook;
import io.kerf.cdi.ContainerEdits.Mount;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Decides where the driver's files appear in a container.
 *
 * <p>The places do not follow the host's layout, which the image knows nothing of. {@code LD_LIBRARY_PATH} is never set:
 * it would replace the pod's own.
 */
final class DriverMounts {
    private static final List<String> FILE = List.of("ro", "nosuid", "nodev", "rbind", "rprivate");
    private static final List<String> SOCKET = List.of("nosuid", "nodev", "noexec", "rbind", "rprivate");

    // What glibc's loader searches with no cache and no setting. Both are under /usr, and so are real folders
    // whether or not the image links /lib to usr/lib.
    private static final Path DEBIAN_LIBRARIES = Path.of("/usr/lib", DriverFiles.MULTIARCH);
    private static final Path RED_HAT_LIBRARIES = Path.of("/usr/lib64");

    /** CUDA's base images have it in LD_LIBRARY_PATH, which some programs search by themselves for these two. */
    private static final Path CUDA_IMAGE_LIBRARIES = Path.of("/usr/local/nvidia/lib64");

    private static final Set<String> SEARCHED_FOR = Set.of("libcuda.so", "libnvidia-ml.so");

    /** Programs load or link these by the bare name, whether or not the host has such a link. */
    private static final Set<String> ALWAYS_BARE =
            Set.of("libcuda.so", "libnvidia-opticalflow.so", "libnvidia-vulkan-producer.so");

    /** Tells an image's scripts where the driver's libraries are. */
    private static final String LIBRARY_FOLDER = "NVIDIA_CTK_LIBCUDA_DIR=" + DEBIAN_LIBRARIES;

    /** Triton, and so torch.compile and vLLM, would ask the loader's cache, which only a hook can change. */
    private static final String FOR_TRITON = "TRITON_LIBCUDA_PATH=" + DEBIAN_LIBRARIES;

    private final HostPaths paths;
    private final Toolkit toolkit;
    private final FileBackedCache<ContainerEdits> last = new FileBackedCache<>();

    DriverMounts(HostPaths paths) {
        this.paths = paths;
        this.toolkit = new Toolkit(paths);
    }

    /** For the files that the host has now. A search takes hundreds of system calls, so it is repeated only at need. */
    ContainerEdits of(String version) throws IOException {
        Toolkit.Installation installed = toolkit.find();
        return last.get(
                List.of(version, installed, DriverFiles.customFirmwareFolder(paths)),
                consulted -> of(DriverFiles.under(paths, consulted), installed, version));
    }

    private static ContainerEdits of(DriverFiles files, Toolkit.Installation toolkit, String version)
            throws IOException {
        List<Library> libraries = files.libraries(version);
        List<Mount> mounts = new ArrayList<>();
        files.programs().forEach((name, file) -> mounts.add(mount(file, Path.of("/usr/bin", name), FILE)));
        files.graphics(version).forEach((path, file) -> mounts.add(mount(file, path, FILE)));
        files.firmware(version)
                .forEach((path, file) ->
                        mounts.add(mount(file, Path.of("/lib/firmware").resolve(path), FILE)));
        files.sockets().forEach((name, socket) -> mounts.add(mount(socket, Path.of("/run", name), SOCKET)));
        ContainerEdits linked = toolkit instanceof Toolkit.Trusted trusted
                ? linkedByHooks(libraries, trusted, version)
                : mountedUnderEachName(libraries);
        return linked.plus(new ContainerEdits(List.of(LIBRARY_FOLDER), List.of(), mounts, List.of()));
    }

    /**
     * One mount for each library. The hooks add its other names, and put the folder in the loader's cache, behind a newer
     * libcuda if the image has one. Nothing goes where LD_LIBRARY_PATH leads, since that would win over the cache.
     */
    private static ContainerEdits linkedByHooks(List<Library> libraries, Toolkit.Trusted toolkit, String version) {
        List<Mount> mounts = new ArrayList<>();
        List<String> links = new ArrayList<>();
        for (Library library : libraries) {
            Path folder = DEBIAN_LIBRARIES.resolve(library.subfolder());
            Path file = folder.resolve(library.fileName());
            mounts.add(mount(library.file(), file, FILE));
            Set<String> names = names(library);
            if (library.bareName().equals("libGLX_nvidia.so")) {
                // Only as a link. Images link this name to Mesa's library, which a mount would replace.
                names.add("libGLX_indirect.so.0");
            }
            names.remove(library.fileName());
            for (String name : names) {
                Path link = folder.resolve(name);
                links.addAll(List.of("--link", link.resolveSibling("").relativize(file) + "::" + link));
            }
        }
        List<Hook> hooks = List.of(
                toolkit.hook("create-symlinks", links),
                toolkit.hook("enable-cuda-compat", List.of("--host-driver-version=" + version)),
                toolkit.hook("update-ldcache", List.of("--folder", DEBIAN_LIBRARIES.toString())),
                toolkit.hook("disable-device-node-modification", List.of()),
                toolkit.hook("update-application-profile", List.of()));
        return new ContainerEdits(List.of(), List.of(), mounts, hooks);
    }

    /**
     * With nothing to make links or a cache, each name is a mount, in the folder of each family of images. Where the
     * image has a link of that name, the runtime mounts over the link's target, and the name still leads to the library.
     */
    private static ContainerEdits mountedUnderEachName(List<Library> libraries) {
        List<Mount> mounts = new ArrayList<>();
        for (Library library : libraries) {
            List<Path> folders = SEARCHED_FOR.contains(library.bareName())
                    ? List.of(DEBIAN_LIBRARIES, RED_HAT_LIBRARIES, CUDA_IMAGE_LIBRARIES)
                    : List.of(DEBIAN_LIBRARIES, RED_HAT_LIBRARIES);
            for (Path folder : folders) {
                for (String name : names(library)) {
                    mounts.add(mount(
                            library.file(), folder.resolve(library.subfolder()).resolve(name), FILE));
                }
            }
        }
        return new ContainerEdits(List.of(FOR_TRITON), List.of(), mounts, List.of());
    }

    /** Paths from the library's folder. The driver's own libraries load some of their kind by the file's name. */
    private static Set<String> names(Library library) {
        Set<String> names = new LinkedHashSet<>(List.of(library.fileName(), library.soname()));
        if (library.hasBareLink() || ALWAYS_BARE.contains(library.bareName())) {
            names.add(library.bareName());
        }
        if (library.bareName().equals("libnvidia-allocator.so")) {
            names.add("gbm/nvidia-drm_gbm.so");
        }
        return names;
    }

    private static Mount mount(Entry source, Path destination, List<String> options) {
        return new Mount(source.onHost().toString(), destination.toString(), options);
    }
}
