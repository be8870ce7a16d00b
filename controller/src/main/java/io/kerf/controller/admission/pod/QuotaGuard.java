package io.kerf.controller.admission.pod;

import static io.kerf.controller.admission.AdmissionResponse.allow;
import static io.kerf.controller.admission.AdmissionResponse.denyIf;
import static io.kerf.controller.admission.AdmissionResponse.ofEach;

import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.quota.NamespaceQuotas;

/** The fourth stage: refuses a pod that would get past a quota on its route. Kubernetes does the counting. */
final class QuotaGuard {
    private QuotaGuard() {}

    /** The quotas are those that cover the pod. */
    static AdmissionResponse check(Route route, NamespaceQuotas quotas) {
        return switch (route) {
            case Route.ByLimit limit -> denyIf(quotas.escapeByLimit(limit.resource()));
            case Route.ByTemplates(var claims) ->
                ofEach(
                        claims,
                        plan -> denyIf(quotas.escapeByClaim(
                                plan.request().resource(), plan.request().size())));
            case Route.TooSlow _ -> allow();
        };
    }
}
