package io.kerf.e2e.bench;

import io.kerf.e2e.bench.kubelet.KubeletClient;
import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Namespace;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** Runs {@link KubeletClient} on node-1. The properties {@code dra.*} point it at another driver than Kerf. */
final class KubeletSide {
    static final String KERF = "gpu.deckhouse.io";
    static final String DRIVER = System.getProperty("dra.driver", KERF);

    private final Cluster cluster;
    private final Namespace namespace;

    KubeletSide(Cluster cluster, Namespace namespace) {
        this.cluster = cluster;
        this.namespace = namespace;
        cluster.kubectl(
                "create",
                "clusterrolebinding",
                namespace.name(),
                "--clusterrole=cluster-admin",
                "--serviceaccount=" + namespace.name() + ":default");
    }

    /** Each figure's milliseconds in the order they were taken, for one claim on each device whose name matches. */
    Map<String, List<Double>> measure(String what, String devices, int rounds) {
        JsonNode server = cluster.kubectl("config", "view", "--minify", "--flatten", "-o", "json")
                .json()
                .at("/clusters/0/cluster");
        return cluster.exec(
                        Path.of(System.getProperty("java.home"), "bin/java").toString(),
                        "-XX:+UseSerialGC",
                        // Lest the optimizing compiler take a core from the driver in the middle of the run.
                        "-XX:TieredStopAtLevel=1",
                        "--enable-native-access=ALL-UNNAMED",
                        "--sun-misc-unsafe-memory-access=allow",
                        "--class-path=" + System.getProperty("java.class.path"),
                        "-Dapi.server=" + server.path("server").asString(),
                        "-Dapi.authority="
                                + server.path("certificate-authority-data").asString(),
                        "-Dapi.token="
                                + namespace
                                        .kubectl("create", "token", "default")
                                        .out()
                                        .strip(),
                        "-Dapi.namespace=" + namespace.name(),
                        "-Ddra.driver=" + DRIVER,
                        "-Ddra.folder=" + System.getProperty("dra.folder", "/var/lib/kubelet/plugins/" + DRIVER),
                        "-Ddra.pods=" + System.getProperty("dra.pods", "app.kubernetes.io/name=kerf-node"),
                        "-Ddra.devices=" + devices,
                        "-Drounds=" + rounds,
                        "-Dpods=" + System.getProperty("burst.pods", "true"),
                        KubeletClient.class.getName(),
                        what)
                .json()
                .propertyStream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey,
                        figure -> figure.getValue()
                                .valueStream()
                                .map(JsonNode::asDouble)
                                .toList()));
    }
}
