package io.kerf.controller.webhook.policy;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NVIDIA;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.Validation;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.Variable;
import io.kerf.controller.Fixtures;
import io.kerf.controller.SecondVendor;
import io.kerf.controller.admission.pod.VendorRoute;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.snapshot.Gpu;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class VendorPodPolicyTest {
    private final List<Gpu> fleet = node(H100, 8);
    private final Catalog catalog = catalog(ALL_GATES, fleet, NVIDIA, Map.of(), gpuClass("gpu", "{}"));

    @Test
    void thePolicyNamesEveryNodeInExpressionsThatTheApiServerTakes() {
        List<Node> nodes = IntStream.range(1000, 3000)
                .mapToObj(i -> new NodeBuilder()
                        .withNewMetadata()
                        .withName("n".repeat(249) + i)
                        .endMetadata()
                        .withNewSpec()
                        .endSpec()
                        .build())
                .toList();

        List<String> expressions = VendorPodPolicy.of(
                        List.of(new VendorRoute(catalog, NVIDIA, List.of(), nodes, _ -> fleet)), false)
                .getValidations()
                .stream()
                .map(Validation::getExpression)
                .toList();

        assertThat(expressions).allSatisfy(each -> assertThat(each.length()).isLessThan(100_000));
        assertThat(String.join("", expressions)).contains("n1000\"", "n2999\"");
    }

    @Test
    void eachVendorHasItsOwnVariablesAndAllAreDeclared() {
        List<Gpu> gpus = List.of(fleet.getFirst(), SecondVendor.whole("node-1", 1));
        Catalog both = catalog(Fixtures.NO_GATES, gpus, SecondVendor.SETTINGS, Map.of(), gpuClass("gpu", "{}"));
        Node node = new NodeBuilder()
                .withNewMetadata()
                .withName("node-1")
                .endMetadata()
                .withNewSpec()
                .endSpec()
                .build();

        var policy = VendorPodPolicy.of(
                both.vendorNames().stream()
                        .map(names -> new VendorRoute(both, names, List.of(), List.of(node), _ -> gpus))
                        .toList(),
                false);

        List<String> declared =
                policy.getVariables().stream().map(Variable::getName).toList();
        assertThat(declared).doesNotHaveDuplicates().contains("plain0", "plain1");
        assertThat(Pattern.compile("variables\\.(\\w+)")
                        .matcher(policy.toString())
                        .results())
                .map(use -> use.group(1))
                .contains("plain0", "plain1")
                .isSubsetOf(declared);
    }
}
