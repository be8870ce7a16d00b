package io.kerf.controller.webhook.policy;

import static io.kerf.controller.webhook.policy.Policies.list;
import static io.kerf.controller.webhook.policy.Policies.literal;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingAdmissionPolicySpec;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingAdmissionPolicySpecBuilder;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.Validation;
import io.kerf.controller.admission.pod.HamiNames;
import io.kerf.controller.admission.pod.PluginNodeAffinity;
import io.kerf.controller.admission.pod.PodAdmission;
import io.kerf.controller.admission.pod.VendorRoute;
import io.kerf.controller.gpuclass.NodeKinds;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.controller.scheduler.Features.Gate;
import io.kerf.controller.scheduler.SchedulerQuirk;
import io.kerf.controller.snapshot.Gpu;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What the API server refuses by itself of pods that ask by a vendor's names. Those pods do not wait for Kerf's
 * webhooks, since they may be meant for the vendor's own plugin.
 */
public final class VendorPodPolicy {
    public static final String NAME = "kerf-vendor-pods";

    /** An expression holds 100,000 characters, and a node's name 253. */
    private static final int NODES_PER_EXPRESSION = 350;

    /** Of nodes, by their GPUs and taints. Each costs every such pod an expression. */
    private static final int MOST_KINDS = 32;

    private static final String CONTAINERS = "(object.spec.containers + object.spec.?initContainers.orValue([]))";

    private static final String UNREVIEWED = "'this pod would never get its ' + variables.name +"
            + " ' unless kerf-controller reviews it, and none has; try again'";

    /** Kueue gives the label to the pods of a Job that it has admitted. */
    private static final String IS_QUEUED = """
        (object.spec.?schedulingGates.orValue([]).exists(gate, gate.name == 'kueue.x-k8s.io/admission') ||
          object.metadata.?labels[?'kueue.x-k8s.io/podset'].hasValue())""";

    private final VendorRoute route;

    /** Tells this vendor's variables from the others'. */
    private final int index;

    private VendorPodPolicy(VendorRoute route, int index) {
        this.route = route;
        this.index = index;
    }

    /** There is a route for each vendor whose names Kerf serves now. */
    public static ValidatingAdmissionPolicySpec of(List<VendorRoute> routes, boolean kueueCountsSidecars) {
        List<VendorPodPolicy> parts = IntStream.range(0, routes.size())
                .mapToObj(index -> new VendorPodPolicy(routes.get(index), index))
                .toList();
        var policy = Policies.onCreating("", "pods")
                .addNewMatchCondition(
                        parts.isEmpty()
                                ? "false"
                                : parts.stream().map(VendorPodPolicy::asks).collect(Collectors.joining(" || ")),
                        "asks-by-a-vendors-name")
                // A static pod runs whether or not the kubelet may create its mirror.
                .addNewMatchCondition("!request.userInfo.username.startsWith('system:node:')", "is-no-mirror-pod");
        for (VendorPodPolicy part : parts) {
            part.addTo(policy);
            if (part.route.names().isSingle() && !kueueCountsSidecars && !part.route.isRivals()) {
                part.refuseUncountedSidecars(policy);
            }
        }
        return Policies.build(policy);
    }

    /** The vendor's names for which the container {@code c} asks. */
    private String asked() {
        VendorNames names = route.names();
        String test = names.isSingle()
                ? "name == " + literal(names.gpu())
                : "name in %s || name.startsWith(%s)"
                        .formatted(
                                list(Stream.concat(
                                                Stream.of(names.gpu(), names.shared()),
                                                new HamiNames(names).resources().stream())
                                        .toList()),
                                literal(names.partitionPrefix()));
        return "dyn(c).?resources.?limits.orValue({}).filter(name, dyn(c).resources.limits[name] != '0' && (%s))"
                .formatted(test);
    }

    private String asks() {
        return "%s.exists(c, size(%s) > 0)".formatted(CONTAINERS, asked());
    }

    /** Makes the variables in Kerf's own CEL this vendor's. */
    private String own(String expression) {
        return expression.replaceAll("(?<use>variables\\.\\w+)", "${use}" + index);
    }

    private Validation refusing(String condition, String message) {
        return Policies.refusing("%s && %s".formatted(own("variables.asks"), condition.strip()), message);
    }

    /** The chart's policy kerf-kueue-sidecars cannot have this name, since it cannot know whether Kerf serves it. */
    private void refuseUncountedSidecars(ValidatingAdmissionPolicySpecBuilder policy) {
        String sidecars =
                "size(object.spec.?initContainers.orValue([]).filter(c, has(c.restartPolicy) && size(%s) > 0))"
                        .formatted(asked());
        policy.addToValidations(refusing(
                "%1$s && %2$s > 0 && %2$s + size(object.spec.containers.filter(c, size(%3$s) > 0)) > 1"
                        .formatted(IS_QUEUED, sidecars, asked()),
                literal(
                        "Kueue may not count the devices of this pod's sidecar; make it an ordinary container, or have an"
                                + " administrator turn off Kueue's feature gate KueueDRAIntegrationExtendedResource and set"
                                + " kueue.countsSidecars=true in the values of Kerf")));
    }

    private void addTo(ValidatingAdmissionPolicySpecBuilder policy) {
        policy.addNewVariable(asks(), "asks" + index);
        // The kubelet drops a limit that its node does not list, and starts the pod.
        route.kerfNodes().stream()
                .map(node -> node.getMetadata().getName())
                .sorted()
                .gather(Gatherers.windowFixed(NODES_PER_EXPRESSION))
                .forEach(some -> policy.addToValidations(refusing(
                        "object.spec.?nodeName.orValue('') in " + list(some),
                        literal(PodAdmission.BYPASSES_SCHEDULER))));
        if (!route.names().isSingle() && !route.kerfNodes().isEmpty() && !route.isContested()) {
            policy.addToValidations(
                    refusing(
                            """
                    !has(object.spec.nodeName) && !(%s in object.metadata.?labels.orValue({})) &&
                      %s.exists(key, object.metadata.?annotations[?key].orValue('').trim() != '')""".formatted(
                                            literal(PluginNodeAffinity.ADDED_LABEL),
                                            list(new HamiNames(route.names()).annotations())),
                            literal(
                                    "only kerf-controller can honour the annotations that this pod has for HAMi, and none has reviewed it; try again")));
        }
        if (route.pluginNodes().isEmpty()
                && (!canStayALimit() || route.catalog().features().has(SchedulerQuirk.INIT_DEVICES_NOT_REUSED))) {
            refuseUnreviewed(policy, asked());
        }
    }

    /**
     * A pod that the webhook would have taken, and that still has its limit, would wait for ever. Once it is refused, its
     * owner tries again. The policy also runs while a controller is up, so it must refuse no pod that {@link VendorRoute}
     * leaves: it judges only those with one name and without affinity or gates.
     */
    private void refuseUnreviewed(ValidatingAdmissionPolicySpecBuilder policy, String asked) {
        String amounts =
                own(".map(c, quantity(string(dyn(c).?resources.?limits[?variables.name].orValue('0'))).asInteger())");
        String init = "object.spec.?initContainers.orValue([]).filter(c, %shas(c.restartPolicy))" + amounts;
        policy.addNewVariable(
                        "%s.map(c, %s).filter(each, size(each) > 0)".formatted(CONTAINERS, asked), "names" + index)
                .addNewVariable(own("string(variables.names[0][0])"), "name" + index)
                .addNewVariable(init.formatted("!") + " + [0]", "init" + index)
                .addNewVariable("(%s + [0]).sum()".formatted(init.formatted("")), "sidecars" + index)
                .addNewVariable("object.spec.containers%s.sum()".formatted(amounts), "containers" + index)
                .addNewVariable(
                        own("variables.sidecars + (variables.init + [variables.containers]).max()"), "needed" + index)
                .addNewVariable(
                        own("variables.sidecars + variables.init.sum() + variables.containers"), "total" + index)
                .addNewVariable(own("""
                    variables.names.all(each, each.all(name, name == variables.name)) && !has(object.spec.nodeName) &&
                      !has(object.spec.schedulingGates) &&
                      !object.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.hasValue()"""), "plain" + index);
        Function<List<Gpu>, String> fits = NodeKinds.oncePerKind(route.catalog().offers(), this::fits);
        route.kerfNodes().stream()
                .collect(Collectors.groupingBy(
                        node -> fits.apply(route.gpus().apply(node.getMetadata().getName())) + " && "
                                + toleratesTaints(node),
                        TreeMap::new,
                        Collectors.toList()))
                .entrySet()
                .stream()
                .limit(MOST_KINDS)
                .map(kind -> own("variables.plain && %s && %s").formatted(kind.getKey(), selects(kind.getValue())))
                .forEach(condition -> policy.addToValidations(refusing(condition, own(UNREVIEWED))));
    }

    private String fits(List<Gpu> gpus) {
        Map<String, Integer> capacities = new TreeMap<>();
        route.catalog().offers().stream()
                .filter(offer -> route.names().covers(offer.resourceName()) && !offer.hasRival())
                .forEach(offer ->
                        capacities.put(offer.resourceName(), route.catalog().capacity(offer, gpus)));
        return own("[dyn(%s)[?variables.name].orValue(0)].all(most, variables.needed <= most%s)")
                .formatted(literal(capacities), canStayALimit() ? own(" && variables.total > most") : "");
    }

    private static String toleratesTaints(Node node) {
        List<List<String>> taints = node.getSpec().getTaints().stream()
                .filter(taint -> !taint.getEffect().equals("PreferNoSchedule"))
                .map(taint -> List.of(taint.getKey(), requireNonNullElse(taint.getValue(), ""), taint.getEffect()))
                .toList();
        return """
            dyn(%s).all(taint, object.spec.?tolerations.orValue([]).exists(own,
              own.?key.orValue(taint[0]) == taint[0] && own.?effect.orValue(taint[2]) == taint[2] &&
              (own.?operator.orValue('') == 'Exists' || own.?value.orValue('') == taint[1])))""".formatted(literal(taints));
    }

    /** By the labels that all of them have. */
    private static String selects(List<Node> nodes) {
        Map<String, String> labels =
                new TreeMap<>(nodes.getFirst().getMetadata().getLabels());
        nodes.forEach(node ->
                labels.entrySet().retainAll(node.getMetadata().getLabels().entrySet()));
        return "object.spec.?nodeSelector.orValue({}).all(key, dyn(%s)[?key] == optional.of(object.spec.nodeSelector[key]))"
                .formatted(literal(labels));
    }

    private boolean canStayALimit() {
        return route.catalog().features().has(Gate.EXTENDED_RESOURCE);
    }
}
