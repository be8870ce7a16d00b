package io.kerf.controller;

import io.kerf.controller.admission.pod.Tolerations;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command line, as the chart writes it. */
final class ControllerOptions {
    @Option(names = "--namespace", required = true, description = "The namespace that Kerf is installed in.")
    String namespace = "";

    @Option(names = "--pod-name", required = true, description = "This replica's name in the leader election.")
    String podName = "";

    @Option(names = "--webhook-port", description = "Default: ${DEFAULT-VALUE}.")
    int webhookPort = 9443;

    @Option(
            names = "--certificate-secret",
            description = "A Secret with the webhooks' tls.crt and tls.key. Default: it issues its own certificate.")
    String certificateSecret = "";

    @Option(names = "--default-class", split = ",", description = "Writes the GPUClass gpu, with these offers.")
    List<String> defaultOffers = new ArrayList<>();

    @Option(names = "--default-class-mps-across-namespaces", description = "Sets mps.acrossNamespaces in that class.")
    boolean defaultMpsAcrossNamespaces;

    @Option(names = "--default-class-memory-cap", description = "Sets memoryCap in that class.")
    @Nullable
    String defaultMemoryCap;

    @Option(
            names = "--health-port",
            description = "Serves /healthz and /readyz once started. Default: ${DEFAULT-VALUE}.")
    int healthPort = 8081;

    @Option(
            names = "--dra",
            arity = "1",
            description =
                    "With false, it only clears up after DRA mode and evicts pods for changes of layout and lost sandboxes. Default: ${DEFAULT-VALUE}.")
    boolean dra = true;

    @Option(names = "--metrics-port", description = "Serves /metrics. Default: ${DEFAULT-VALUE}.")
    int metricsPort = 9400;

    @Option(
            names = "--pod-tolerations",
            description = "A JSON array of those to give the pods that ask for Kerf's devices.")
    Tolerations tolerations = Tolerations.NONE;

    @Option(
            names = "--max-partitionable-nodes",
            description =
                    "The most nodes to publish with counters. Default: 0, with which Kubernetes' version decides.")
    int maxPartitionableNodes;

    @Option(
            names = "--packing",
            arity = "1",
            description = "Whether pods prefer the nodes that pack best. Default: ${DEFAULT-VALUE}.")
    boolean packing = true;

    @Mixin
    VendorOptions vendor = new VendorOptions();

    @Mixin
    HoldOptions holds = new HoldOptions();

    @Mixin
    VisibilityOptions visibility = new VisibilityOptions();
}
