package io.kerf.controller.webhook.policy;

import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingAdmissionPolicySpec;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingAdmissionPolicySpecBuilder;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.Validation;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidationBuilder;
import java.util.Collection;
import tools.jackson.databind.json.JsonMapper;

/** The parts of the ValidatingAdmissionPolicies that the controller writes. */
final class Policies {
    private Policies() {}

    static ValidatingAdmissionPolicySpecBuilder onCreating(String group, String resource) {
        return new ValidatingAdmissionPolicySpecBuilder()
                .withNewMatchConstraints()
                .addNewResourceRule()
                .withApiGroups(group)
                .withApiVersions("v1")
                .withResources(resource)
                .withOperations("CREATE")
                .endResourceRule()
                .endMatchConstraints();
    }

    /** A policy needs a validation even while it has nothing to refuse. */
    static ValidatingAdmissionPolicySpec build(ValidatingAdmissionPolicySpecBuilder policy) {
        return (policy.hasValidations() ? policy : policy.addToValidations(refusing("false", "''"))).build();
    }

    /** Both are CEL. */
    static Validation refusing(String condition, String message) {
        return new ValidationBuilder()
                .withExpression("!(%s)".formatted(condition.strip()))
                .withMessageExpression(message.strip())
                .withReason("Forbidden")
                .build();
    }

    /** A CEL literal: JSON's strings, lists and maps are CEL's too. */
    static String literal(Object value) {
        return JsonMapper.shared().writeValueAsString(value);
    }

    /** Sorted, so that the same names make the same policy. */
    static String list(Collection<String> names) {
        return literal(names.stream().sorted().toList());
    }
}
