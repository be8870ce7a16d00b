package io.kerf.controller;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.jvm.HeapTrimmer;
import io.kerf.controller.admission.pod.Tolerations;
import io.kerf.controller.metrics.ControllerMetrics;
import io.kerf.kube.runtime.Clients;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.concurrent.Callable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Every replica serves the webhooks; the leader also writes slices, DeviceClasses and statuses. */
@Command(
        name = "kerf-controller",
        description = "Publishes GPUs to the scheduler and admits the pods that ask for them.")
public final class Main implements Callable<Integer> {
    private static final Logger LOG = LoggerFactory.getLogger(Main.class);

    @Mixin
    private ControllerOptions options = new ControllerOptions();

    @Option(names = "--help", usageHelp = true, description = "Shows this text.")
    boolean help;

    public static void main(String[] args) {
        HeapTrimmer.start();
        System.exit(new CommandLine(new Main())
                .registerConverter(Tolerations.class, Tolerations::parse)
                .execute(args));
    }

    @Override
    public Integer call() throws IOException, GeneralSecurityException, InterruptedException {
        if (options.maxPartitionableNodes < 0) {
            LOG.error("--max-partitionable-nodes is {}, and must be 0 or more", options.maxPartitionableNodes);
            return CommandLine.ExitCode.USAGE;
        }
        KubernetesClient client = Clients.connect();
        var metrics = new ControllerMetrics();
        metrics.serve(options.metricsPort);
        var lifecycle = new ControllerLifecycle(client, options, metrics);
        if (options.dra) {
            new DraController(client, options, metrics, lifecycle).run();
        } else {
            new DevicePluginController(client, options, lifecycle).run();
        }
        return CommandLine.ExitCode.OK;
    }
}
