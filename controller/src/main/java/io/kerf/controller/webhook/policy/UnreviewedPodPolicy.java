package io.kerf.controller.webhook.policy;

import static io.kerf.controller.webhook.policy.Policies.list;
import static io.kerf.controller.webhook.policy.Policies.literal;
import static io.kerf.controller.webhook.policy.Policies.refusing;

import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingAdmissionPolicySpec;
import io.kerf.api.Names;
import io.kerf.controller.admission.pod.PodAdmission;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.gpuclass.HandWrittenClasses;
import java.util.List;

/**
 * Refuses a pod whose limit Kerf's webhooks cannot have seen, as one that a later webhook has added, if the pod would
 * start without its devices or wait for ever. A policy runs after every mutating webhook.
 */
public record UnreviewedPodPolicy(Catalog catalog, HandWrittenClasses handWritten) {
    public static final String NAME = "kerf-unreviewed-pods";

    private static final String NAMES = """
        (object.spec.containers + object.spec.?initContainers.orValue([])).map(c, dyn(c).?resources.?limits.orValue({})
          .filter(name, name.startsWith(%s) && dyn(c).resources.limits[name] != '0')).filter(each, size(each) > 0)""".formatted(literal(Names.RESOURCE_PREFIX));

    public ValidatingAdmissionPolicySpec spec() {
        // Those that cannot stay, rather than those that can: a new class's pod may come before this is written again.
        List<String> needClaims = catalog.offers().stream()
                .filter(offer -> offer.alias() == null && !offer.canStayALimit(catalog.features()))
                .map(GpuResource::resourceName)
                .filter(name -> !handWritten.byResource().containsKey(name))
                .toList();
        return Policies.onCreating("", "pods")
                .addNewMatchCondition("size(%s) > 0".formatted(NAMES), "has-a-limit-of-kerfs")
                // A static pod runs whether or not the kubelet may create its mirror.
                .addNewMatchCondition("!request.userInfo.username.startsWith('system:node:')", "is-no-mirror-pod")
                .addNewVariable(NAMES, "names")
                .addToValidations(
                        refusing("object.spec.?nodeName.orValue('') != ''", literal(PodAdmission.BYPASSES_SCHEDULER)))
                .addToValidations(
                        refusing(
                                "variables.names.exists(each, each.exists(name, name in dyn(%s)))"
                                        .formatted(list(needClaims)),
                                literal(
                                        "this pod would never get its GPU, since its limit was added after Kerf's webhooks had run; give the"
                                                + " configuration of the webhook that adds it a name that sorts before zz-kerf-webhook")))
                .build();
    }
}
