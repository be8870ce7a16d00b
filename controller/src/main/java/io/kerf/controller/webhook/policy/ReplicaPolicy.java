package io.kerf.controller.webhook.policy;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.MatchCondition;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingAdmissionPolicySpec;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.Variable;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** The admission policy for these nodes. Where it cannot tell, it admits, and the node holds the container. */
final class ReplicaPolicy {
    static final String NAME = "kerf-replica-limits";

    /** The API server takes an expression of 100,000 characters. */
    static final int MAX_CHARACTERS = 90_000;

    private ReplicaPolicy() {}

    static ValidatingAdmissionPolicySpec of(Collection<Node> nodes) {
        // A large fleet loses the labels that tell single nodes apart.
        List<NodePool> pools = Stream.of(100, 10, 1)
                .map(mostValues -> NodePool.of(nodes, mostValues))
                .filter(some -> literal(some).length() <= MAX_CHARACTERS)
                .findFirst()
                .orElse(List.of());
        List<String> limited = pools.stream()
                .flatMap(pool -> pool.limited().stream())
                .distinct()
                .toList();
        ValidatingAdmissionPolicySpec policy = template();
        policy.getVariables().addFirst(new Variable(literal(pools), "pools"));
        policy.getVariables().addFirst(new Variable(dynamic(limited), "limited"));
        if (limited.isEmpty()) {
            policy.setMatchConditions(List.of(new MatchCondition("false", "no-node-limits-a-resource")));
        }
        return policy;
    }

    private static String literal(List<NodePool> pools) {
        return pools.stream()
                .map(pool -> "{'limited': %s, 'capacity': %s, 'labels': %s}"
                        .formatted(dynamic(pool.limited()), dynamic(pool.capacity()), dynamic(pool.labels())))
                .collect(joining(", ", "dyn([", "])"));
    }

    private static String dynamic(Object value) {
        return "dyn(%s)".formatted(Policies.literal(value));
    }

    private static ValidatingAdmissionPolicySpec template() {
        try (InputStream file = requireNonNull(ReplicaPolicy.class.getResourceAsStream("replica-limits.yaml"))) {
            return new KubernetesSerialization().unmarshal(file, ValidatingAdmissionPolicySpec.class);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
