package io.kerf.controller.admission;

import static io.kerf.controller.admission.Policies.list;
import static io.kerf.controller.admission.Policies.literal;
import static io.kerf.controller.admission.Policies.refusing;

import io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingAdmissionPolicySpec;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingAdmissionPolicySpecBuilder;
import io.kerf.api.Names;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.GpuResource;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What the API server refuses of claims by itself. A claim shows only its classes' names, so the policies list Kerf's.
 *
 * @param handWritten the other DeviceClasses that may select Kerf's devices
 */
record ClaimPolicies(Catalog catalog, List<String> handWritten) {
    static final String ALL_DEVICES = "kerf-all-devices";
    static final String MPS_TENANTS = "kerf-mps-tenants";
    static final String QUOTAS = "kerf-claim-quotas";

    /** For each request, those of its alternatives that are for Kerf's devices. */
    private static final String REQUESTS = """
        dyn(object).spec.?devices.?requests.orValue(null) == null ? [] : dyn(object).spec.devices.requests.map(request,
          (has(request.exactly) ? [request.exactly] : request.firstAvailable)
            .filter(r, r.deviceClassName in variables.classes))""";

    ValidatingAdmissionPolicySpec allDevices() {
        var policy = onClaims();
        if (catalog.features().crashesOnAll()) {
            policy.addToValidations(refusing(
                    "variables.requests.exists(each, each.exists(r, r.?allocationMode.orValue('') == 'All'))",
                    literal(ClaimAdmission.ALL_CRASHES)));
        }
        return Policies.build(policy);
    }

    /** Stands behind the webhook that adds the {@link MpsTenantSelector}, which sees other drivers' claims too and so fails open. */
    ValidatingAdmissionPolicySpec mpsTenants() {
        List<String> generated = catalog.offers().stream()
                .filter(offer -> offer.strategy() == Strategy.MPS)
                .map(GpuResource::name)
                .toList();
        var policy = Policies.onCreating("resource.k8s.io", "resourceclaims");
        if (!generated.isEmpty()) {
            policy.addNewMatchCondition(
                            "request.userInfo.username != 'system:kube-scheduler'", "is-not-allocated-already")
                    .addNewVariable(
                            list(Stream.concat(generated.stream(), handWritten.stream())
                                    .toList()),
                            "classes")
                    .addNewVariable(REQUESTS, "requests")
                    .addToValidations(
                            refusing(
                                    """
    variables.requests.exists(each, each.exists(r, %s in r.?capacity.?requests.orValue({}) &&
      !r.?selectors.orValue([]).exists(s, s.cel.expression.startsWith(%s + request.namespace + '"'))))""".formatted(literal(DeviceName.SHARE_PERCENT), literal(MpsTenantSelector.PREFIX)),
                                    literal(
                                            "a claim for an MPS share needs kerf-controller to keep it off the devices of other namespaces, and none has reviewed this one; try again")));
        }
        return Policies.build(policy);
    }

    /**
     * Holds a quota that has no companion yet, as one does that was written while no controller was up. A policy sees one
     * quota at a time, so each must count the claim by itself: under the key on claims, or as the limit of the pod for
     * which the scheduler makes it.
     *
     * @param inForce the namespaces that have their companion
     */
    ValidatingAdmissionPolicySpec quotas(List<String> inForce) {
        Map<String, String> aliases = new TreeMap<>();
        catalog.offers().stream()
                .filter(offer -> offer.alias() != null)
                .forEach(offer -> aliases.put(offer.name(), Quotas.limitKey(offer)));
        String claimed = literal(Quotas.CLAIMED);
        String limitKey = "variables.aliases[?%%1$s].orValue(%s + %%1$s)"
                .formatted(literal(Quotas.REQUESTS + Names.RESOURCE_PREFIX));
        var policy = onClaims()
                .withNewParamKind("v1", "ResourceQuota")
                .addNewMatchCondition(
                        "!has(params.spec.scopes) && size(params.spec.?scopeSelector.?matchExpressions.orValue([])) == 0",
                        "has-no-scopes")
                .addNewVariable("dyn(%s)".formatted(literal(aliases)), "aliases")
                .addNewVariable("dyn(params).spec.?hard.orValue({})", "hard")
                .addNewVariable(list(handWritten), "handWritten")
                .addNewVariable("""
                    variables.classes.exists(name, !(name in variables.handWritten) &&
                      (name + %s in variables.hard || %s in variables.hard))""".formatted(claimed, limitKey.formatted("name")), "limitsGpus")
                .addNewVariable("""
                    request.userInfo.username == 'system:kube-scheduler' &&
                      variables.requests.filter(each, size(each) > 0).size() == 1""", "isOneLimit")
                .addNewVariable("""
                    variables.requests.map(each, each.filter(r, !(r.deviceClassName + %s in variables.hard) &&
                      !(variables.isOneLimit && %s in variables.hard))).filter(each, size(each) > 0)""".formatted(claimed, limitKey.formatted("r.deviceClassName")), "uncounted")
                .addToValidations(refusing("size(variables.uncounted) > 0 && variables.limitsGpus", """
                    'this claim is not counted by ResourceQuota ' + params.metadata.name + ', and kerf-controller has yet to write the quota %s here; try again, or have an administrator set the quota key ' +
                      string(variables.uncounted[0][0].deviceClassName) + %s""".formatted(
                                CompanionQuotas.NAME, claimed)));
        if (!inForce.isEmpty()) {
            policy.editMatchConstraints()
                    .withNewNamespaceSelector()
                    .addToMatchExpressions(
                            new LabelSelectorRequirement("kubernetes.io/metadata.name", "NotIn", inForce))
                    .endNamespaceSelector()
                    .endMatchConstraints();
        }
        return policy.build();
    }

    private ValidatingAdmissionPolicySpecBuilder onClaims() {
        List<String> classes = Stream.concat(catalog.offers().stream().map(GpuResource::name), handWritten.stream())
                .toList();
        return Policies.onCreating("resource.k8s.io", "resourceclaims")
                .addNewVariable(list(classes), "classes")
                .addNewVariable(REQUESTS, "requests");
    }
}
