package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Builds;
import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.Result;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Kerf's specs and Kerf's image on NVIDIA's real files, which {@code hack/test real-driver} fetches. */
@Tag("real-driver")
@OnCluster(value = OnCluster.CONTROL_PLANE, node = "--gpus h100:1")
@Order(4)
class RealDriverIT {

    /** A real nvidia-cdi-hook to use in place of the simulated one. Neither Debian nor conda-forge has it. */
    private static final String REAL_HOOK = System.getProperty("kerf.hook", "");

    private static final String ROOT = "/var/lib/gpusim";
    private static final String LIBRARIES = "/usr/lib/x86_64-linux-gnu";

    /** What nvidia-ctk 1.20 gives on these files, besides the libraries and their links. */
    private static final List<String> OTHER_FILES = List.of(
            "/etc/OpenCL/vendors/nvidia.icd",
            "/etc/vulkan/icd.d/nvidia_icd.json",
            "/etc/vulkan/implicit_layer.d/nvidia_layers.json",
            "/usr/bin/nvidia-cuda-mps-control",
            "/usr/bin/nvidia-cuda-mps-server",
            "/usr/bin/nvidia-smi",
            "/usr/lib/xorg/modules/drivers/nvidia_drv.so",
            "/usr/lib/xorg/modules/extensions/libglxserver_nvidia.so",
            "/usr/share/egl/egl_external_platform.d/10_nvidia_wayland.json",
            "/usr/share/egl/egl_external_platform.d/15_nvidia_gbm.json",
            "/usr/share/glvnd/egl_vendor.d/10_nvidia.json",
            "/usr/share/nvidia/nvoptix.bin",
            LIBRARIES + "/gbm/nvidia-drm_gbm.so");

    private static Builds.RealDriverFiles files;

    @BeforeAll
    static void installTheRealFiles(Cluster cluster) {
        files = Builds.realDriverFiles();
        assertThat(cluster.exec(files.cache() + "/runc-1.1/runc", "--version").out())
                .startsWith("runc version 1.1.");
        cluster.exec("hack/testbed/real-driver", files.cache() + "/nvidia-550", files.cache() + "/runc-1.1/runc");
    }

    @AfterEach
    void removeTheToolkit(Cluster cluster) {
        cluster.exec("gpusim", "toolkit", "off");
    }

    @ParameterizedTest(name = "runtime class {0}, toolkit {1}")
    @CsvSource({"null, false", "null, true", "old-runc, false", "old-runc, true"})
    void aContainerGetsEveryFileAndFindsLibcudaAsTritonDoes(
            String runtimeClass, boolean toolkit, Cluster cluster, Namespace namespace) {
        if (toolkit) {
            installToolkit(cluster);
        }

        start(namespace, runtimeClass, "env: [{name: LD_LIBRARY_PATH, value: /opt/app/lib}]", "");

        List<String> wanted = new ArrayList<>(OTHER_FILES);
        packagedLibraries(cluster).forEach(name -> wanted.add(LIBRARIES + "/" + name));
        assertThat(wanted).hasSizeGreaterThan(60).contains(LIBRARIES + "/libnvidia-encode.so");
        assertThat(inside(namespace, "for f in %s; do test -s $f || echo $f; done".formatted(String.join(" ", wanted)))
                        .lines())
                .as("missing files")
                .isEmpty();
        assertThat(inside(namespace, "echo $LD_LIBRARY_PATH").lines()).containsExactly("/opt/app/lib");
        assertThat(loaded(namespace, "libcuda.so.1"))
                .contains("libcuda.so.1 => /")
                .doesNotContain("not found");
        assertThat(loaded(namespace, "libnvidia-encode.so")).contains("libnvcuvid.so.1 => /");
        inside(
                namespace,
                toolkit
                        ? "grep -q libcuda.so.1 /etc/ld.so.cache && test -e %s/libGLX_indirect.so.0"
                                .formatted(LIBRARIES)
                        : "test -s $TRITON_LIBCUDA_PATH/libcuda.so.1 -a -s /usr/local/nvidia/lib64/libcuda.so.1");
    }

    /** The hook's own loader tells: given these two variables, it writes a file on the node. */
    @Test
    void underRunc11APodsVariablesDoNotReachAHook(Cluster cluster, Namespace namespace) {
        installToolkit(cluster);

        start(
                namespace,
                "old-runc",
                "env: [{name: LD_DEBUG, value: statistics}, {name: LD_DEBUG_OUTPUT, value: /var/log/from-a-pod}]",
                "");

        inside(namespace, "test -L %s/libcuda.so.1".formatted(LIBRARIES));
        assertThat(cluster.exec("ls", "/var/log").lines()).noneMatch(name -> name.startsWith("from-a-pod"));
    }

    @ParameterizedTest(name = "an image with libcuda {0}")
    @CsvSource({"580.105.08, true", "535.261.03, false"})
    void anImagesOwnLibcudaIsUsedIfItIsNewerThanTheHosts(
            String version, boolean used, Cluster cluster, Namespace namespace) {
        installToolkit(cluster);
        String compat = "/var/lib/compat-" + version;
        cluster.exec("sh", "-c", """
            mkdir %1$s && cp %2$s/nvidia/current/libcuda.so.1 %1$s/libcuda.so.%3$s && ln -s libcuda.so.%3$s %1$s/libcuda.so.1
            """.formatted(compat, ROOT + LIBRARIES, version));

        start(
                namespace,
                "null",
                "env: [{name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}],"
                        + " volumeMounts: [{name: compat, mountPath: /usr/local/cuda/compat}]",
                "{name: compat, hostPath: {path: %s}}".formatted(compat));

        assertThat(loaded(namespace, "libcuda.so.1"))
                .containsPattern(
                        "libcuda.so.1 => \\S*/%s/libcuda.so.1".formatted(used ? "compat" : "x86_64-linux-gnu"));
    }

    @Test
    void theRealLibcudaHasAllThatTheCheckCalls(Namespace namespace) {
        String said = inKerfsImage(
                namespace, "550", "resources: {limits: {gpu.deckhouse.io/gpu: 1}}", "'@/opt/kerf/probe.args'");

        assertThat(said)
                .contains("cuInit failed with CUDA_ERROR_", "\"cudaVersion\":\"12.4\"", "by TRITON_LIBCUDA_PATH");
    }

    @ParameterizedTest
    @ValueSource(strings = {"535", "550"})
    void theRealNvmlLoadsInKerfsImageAndSaysThatItHasNoKernelModule(String branch, Namespace namespace) {
        String said = inKerfsImage(
                namespace,
                branch,
                "",
                "'@/opt/kerf/doctor.args', --host-root=/host, --driver-root=/driver, --proc-root=/sim/proc, --sys-root=/sim/sys");

        assertThat(said)
                .containsPattern("(version |libnvidia-ml.so.)" + branch)
                .contains("nvmlInitWithFlags returned DRIVER_NOT_LOADED");
    }

    @ParameterizedTest
    @ValueSource(strings = {"535", "550"})
    void theRealMpsDaemonStartsInKerfsImageAndItsServerSaysThatItHasNoGpu(
            String branch, Cluster cluster, Namespace namespace) {
        String version = cluster.exec(
                        "readlink", files.cache() + "/nvidia-" + branch + LIBRARIES + "/nvidia/current/libcuda.so.1")
                .out()
                .strip()
                .replace("libcuda.so.", "");

        String said = inKerfsImage(
                namespace,
                branch,
                "",
                "-cp, '/tests:/opt/kerf/libs/*', io.kerf.adapter.nvidia.MpsOnRealFiles, /host/driver, '%s'"
                        .formatted(version));

        assertThat(said)
                .contains("started the daemon, for one user at a time", "no CUDA-capable device", "processes left: 0");
    }

    /** Runs Java with no privilege, and returns what it printed. */
    private static String inKerfsImage(Namespace namespace, String branch, String container, String arguments) {
        namespace.apply("""
            apiVersion: v1
            kind: Pod
            metadata: {name: java}
            spec:
              restartPolicy: Never
              securityContext: {runAsUser: 1000}
              containers:
                - name: main
                  image: localhost/kerf:0.1.0
                  command: [/opt/java/bin/java, %s]
                  %s
                  volumeMounts:
                    - {name: driver, mountPath: /host/driver, readOnly: true}
                    - {name: simulator, mountPath: /host/sim, readOnly: true}
                    - {name: tests, mountPath: /tests, readOnly: true}
                    - {name: tmp, mountPath: /tmp}
              volumes:
                - {name: driver, hostPath: {path: "%s/nvidia-%s"}}
                - {name: simulator, hostPath: {path: %s}}
                - {name: tests, hostPath: {path: "%s"}}
                - {name: tmp, emptyDir: {}}
            """.formatted(arguments, container, files.cache(), branch, ROOT, files.adapterTests()));
        eventually(() -> assertThat(
                        namespace.get("pod", "java").at("/status/phase").asString())
                .isIn("Succeeded", "Failed"));
        return namespace.logs("java", "main");
    }

    private static void installToolkit(Cluster cluster) {
        if (REAL_HOOK.isEmpty()) {
            cluster.exec("gpusim", "toolkit", "on");
        } else {
            cluster.exec("cp", REAL_HOOK, ROOT + "/usr/bin/nvidia-cdi-hook");
        }
    }

    /** Every library and link of the packages, but for one that nvidia-ctk leaves out too. */
    private static List<String> packagedLibraries(Cluster cluster) {
        String folder = files.cache() + "/nvidia-550" + LIBRARIES;
        return cluster.exec("ls", folder, folder + "/nvidia/current").lines().stream()
                .filter(name -> name.startsWith("lib") && !name.startsWith("libnvidia-api."))
                .distinct()
                .toList();
    }

    private static void start(Namespace namespace, String runtimeClass, String container, String volume) {
        namespace.apply("""
            apiVersion: v1
            kind: Pod
            metadata: {name: cuda}
            spec:
              runtimeClassName: %s
              containers:
                - {name: main, image: "localhost/workload:1", command: [sh, -c, "trap exit TERM; sleep inf & wait"], %s,
                   securityContext: {runAsUser: 1000, readOnlyRootFilesystem: true},
                   resources: {limits: {gpu.deckhouse.io/gpu: 1}}}
              volumes: [%s]
            """.formatted(runtimeClass, container, volume));
        namespace.awaitRunning("cuda");
    }

    /** Where the loader finds a library and those that it needs. */
    private static String loaded(Namespace namespace, String library) {
        return inside(namespace, "LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD=%s cuda-probe".formatted(library))
                .out();
    }

    private static Result inside(Namespace namespace, String script) {
        return namespace.kubectl("exec", "cuda", "--", "sh", "-c", script);
    }
}
