package io.kerf.controller.admission.pod;

import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.kerf.api.Names;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.AdmissionResponse.PatchOperation;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.controller.scheduler.NodeConstraints;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** The node affinity that keeps a pod off the nodes on which Kerf serves a vendor's GPUs, and so on a device plugin's. */
public record PluginNodeAffinity(VendorNames names) {
    /** Where an affinity has its terms, of which a node must meet one. */
    static final String TERMS = "/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms";

    /** On a pod that has the affinity from Kerf, and not from its author. */
    public static final String ADDED_LABEL = Names.DRIVER + "/kept-on-plugin";

    private static final String PATH = "/spec/affinity";
    private static final String OPERATOR = "DoesNotExist";

    boolean isIn(PodSummary pod) {
        List<NodeSelectorTerm> terms = pod.constraints().terms();
        return !terms.isEmpty()
                && terms.stream()
                        .allMatch(term -> term.getMatchExpressions().stream()
                                .anyMatch(
                                        test -> label().equals(test.getKey()) && OPERATOR.equals(test.getOperator())));
    }

    /** Where the pod could run as its author wrote it. */
    NodeConstraints removedFrom(NodeConstraints pod) {
        List<NodeSelectorTerm> own = pod.terms().stream()
                .map(term -> term.edit()
                        .removeMatchingFromMatchExpressions(test -> label().equals(test.getKey()))
                        .build())
                .filter(term -> !term.getMatchExpressions().isEmpty()
                        || !term.getMatchFields().isEmpty())
                .toList();
        return new NodeConstraints(pod.nodeSelector(), own, pod.tolerations(), Set.of());
    }

    public AdmissionResponse addTo(JsonNode pod) {
        return AdmissionResponse.change(List.of(add(pod), PatchOperation.addLabel(pod, ADDED_LABEL, "true")));
    }

    /** For a manifest that is applied again. */
    static Optional<PatchOperation> keep(List<VendorNames> vendors, JsonNode stored, JsonNode updated) {
        JsonNode pod = updated;
        for (VendorNames names : vendors) {
            var affinity = new PluginNodeAffinity(names);
            if (affinity.isIn(PodSummary.parse(stored))) {
                pod = new AdmissionResponse.Allowed(List.of(), List.of(affinity.add(pod))).appliedTo(pod);
            }
        }
        return Optional.of(new PatchOperation(PATH, pod.at(PATH)))
                .filter(added ->
                        added.value().equals(stored.at(PATH)) && !added.value().equals(updated.at(PATH)));
    }

    private PatchOperation add(JsonNode pod) {
        ObjectNode affinity =
                pod.at(PATH) instanceof ObjectNode own ? own.deepCopy() : JsonNodeFactory.instance.objectNode();
        ArrayNode terms = affinity.withArray(TERMS);
        if (terms.isEmpty()) {
            terms.addObject();
        }
        for (JsonNode term : terms) {
            term.withArrayProperty("matchExpressions")
                    .addObject()
                    .put("key", label())
                    .put("operator", OPERATOR);
        }
        return new PatchOperation(PATH, affinity);
    }

    private String label() {
        return Names.VENDOR_LABEL_PREFIX + names.vendor();
    }
}
