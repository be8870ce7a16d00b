package io.kerf.controller.hooks;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingAdmissionPolicy;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingAdmissionPolicyBinding;
import io.fabric8.kubernetes.api.model.rbac.ClusterRole;
import io.fabric8.kubernetes.api.model.rbac.ClusterRoleBinding;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.kerf.api.Names;
import io.kerf.api.layout.LayoutLabels;
import io.kerf.api.plugin.PluginNames;
import io.kerf.api.state.Owner;
import io.kerf.controller.gpuquota.GpuQuotaWithdrawal;
import io.kerf.controller.hold.HoldTaints;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.resource.Claim;
import io.kerf.kube.runtime.Clients;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The chart's delete hooks. Helm shows what they print. */
@Command(name = "kerf-uninstall")
public final class Uninstall {
    private static final int MOST_LISTED = 20;

    @Spec
    private CommandSpec command = CommandSpec.create();

    public static void main(String[] args) {
        System.exit(new CommandLine(new Uninstall()).execute(args));
    }

    /** Without its driver a pod can never end, and its partition is never destroyed. */
    @Command(description = "Fails while any claim or pod holds one of Kerf's devices.")
    int check(
            @Option(names = "--release", required = true) String release,
            @Option(names = "--namespace", required = true) String namespace,
            @Option(names = "--revision", required = true) int revision) {
        try (KubernetesClient client = Clients.connect()) {
            List<String> holders = Stream.concat(claims(client), pods(client)).toList();
            if (holders.isEmpty()) {
                return 0;
            }
            say("Kerf was not uninstalled: %d claims or pods hold its devices, and could not give them back without it."
                    .formatted(holders.size()));
            holders.stream().limit(MOST_LISTED).forEach(holder -> say("  " + holder));
            // Helm has marked the release as uninstalling. Without a revision, a rollback would go to the one before.
            say("Delete those pods and run helm uninstall again. Or, to keep Kerf as it is, run:");
            say("  helm rollback %s %d --namespace %s".formatted(release, revision, namespace));
            return 1;
        }
    }

    private static Stream<String> claims(KubernetesClient client) {
        if (!DraObjects.canExist(client)) {
            return Stream.empty();
        }
        return client.resources(Claim.class).inAnyNamespace().list().getItems().stream()
                .filter(claim -> !claim.results().isEmpty())
                .map(claim -> "claim %s, of %s"
                        .formatted(
                                claim,
                                claim.consumers().stream()
                                        .map(each -> each.getResource() + "/" + each.getName())
                                        .toList()));
    }

    /** Those that have their devices from the device plugin. */
    private static Stream<String> pods(KubernetesClient client) {
        return client.resources(PhysicalGPU.class).list().getItems().stream()
                .flatMap(card -> Gpu.of(card).stream())
                .flatMap(gpu -> gpu.holders().stream()
                        .filter(holder -> holder.owner() instanceof Owner.PluginDevice)
                        .map(holder -> holder.claim().isEmpty()
                                ? "a pod that is starting on " + gpu.name()
                                : "pod %s/%s".formatted(holder.namespace(), holder.claim())))
                .distinct();
    }

    @Command(
            description =
                    "Removes what Kerf made at run time. Users' own GPUClasses and GPUQuotas, and the CRDs, stay.")
    void clean(
            @Option(names = "--namespace", required = true) String namespace,
            @Option(names = "--layout-label", required = true) List<String> layoutLabels) {
        try (KubernetesClient client = Clients.connect()) {
            // A pod that is still ending would write again what is deleted below.
            client.pods()
                    .inNamespace(namespace)
                    .withLabelIn("app.kubernetes.io/name", "kerf-node", "kerf-controller")
                    .informOnCondition(List::isEmpty)
                    .completeOnTimeout(List.of(), 1, TimeUnit.MINUTES)
                    .join();
            DraObjects.delete(client);
            GpuQuotaWithdrawal.run(client, "Kerf is not installed");
            HoldTaints.withdrawAll(client);
            removeKept(client);
            client.resources(PhysicalGPU.class).delete();
            client.configMaps()
                    .inNamespace(namespace)
                    .withLabel(Names.NODE_LABEL)
                    .delete();
            layoutLabels.forEach(label -> removeLayoutStatus(client, new LayoutLabels(label)));
            client.leases().inNamespace(namespace).withName("kerf-controller").delete();
            client.nodes().withLabel(Names.VENDOR_LABEL).list().getItems().forEach(node -> unlabel(client, node));
        }
    }

    /** What the chart has Helm keep, for the sake of a rollback. */
    private static void removeKept(KubernetesClient client) {
        Stream.of(
                        ClusterRoleBinding.class,
                        ClusterRole.class,
                        ValidatingAdmissionPolicyBinding.class,
                        ValidatingAdmissionPolicy.class)
                .forEach(kind -> client.resources(kind)
                        .withName("kerf-controller-gpu-quotas")
                        .delete());
    }

    private static void unlabel(KubernetesClient client, Node node) {
        ObjectNode patch = JsonMapper.shared().createObjectNode();
        ObjectNode metadata = patch.putObject("metadata");
        ObjectNode annotations = metadata.putObject("annotations").putNull(PluginNames.DEFAULT_LAYOUT_ANNOTATION);
        List<String> written = new ArrayList<>();
        node.getMetadata().getAnnotations().forEach((key, value) -> {
            if (PluginNames.isLabelsAnnotation(key)) {
                written.addAll(PluginNames.writtenLabels(value));
                annotations.putNull(key);
            }
        });
        Optional<String> described = PluginNames.defaultLayoutLabel(
                node.getMetadata().getLabels(), node.getMetadata().getAnnotations());
        node.getMetadata().getLabels().keySet().stream()
                .filter(key ->
                        Names.isInventoryLabel(key) || written.contains(key) || described.equals(Optional.of(key)))
                .forEach(metadata.putObject("labels")::putNull);
        client.resource(node).patch(PatchContext.of(PatchType.JSON_MERGE), patch.toString());
    }

    // The label that asks for a layout is the administrator's, and stays with the partitions.
    private static void removeLayoutStatus(KubernetesClient client, LayoutLabels labels) {
        ObjectNode patch = JsonMapper.shared().createObjectNode();
        patch.putObject("metadata").putObject("labels").putNull(labels.layout()).putNull(labels.state());
        for (Node node : client.nodes().withLabel(labels.layout()).list().getItems()) {
            client.resource(node).patch(PatchContext.of(PatchType.JSON_MERGE), patch.toString());
        }
    }

    private void say(String line) {
        command.commandLine().getOut().println(line);
    }
}
