package io.kerf.kube.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.WatchEvent;
import io.kerf.kube.resource.Claim;
import io.kerf.kube.resource.ClaimTemplate;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ClientsTest {
    static List<String> configs() {
        return List.of(
                "{\"apiVersion\":\"v1\",\"kind\":\"Pod\",\"spec\":\"text\"}",
                "{\"a\":" + "[".repeat(5000) + "]".repeat(5000) + "}",
                "{\"a\":" + "9".repeat(9000) + "}");
    }

    @ParameterizedTest
    @MethodSource("configs")
    void noConfigKeepsAClaimFromBeingRead(String parameters) {
        String claim = """
            {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "odd"},
             "spec": {"devices": {"config": [%1$s]}},
             "status": {"allocation": {"devices": {"config": [%1$s], "results": [
               {"driver": "gpu.deckhouse.io", "pool": "gpus/a", "device": "ours"},
               {"driver": "nic.example.com", "pool": "a", "device": "theirs"}]}}}}
            """.formatted("{\"opaque\": {\"driver\": \"x\", \"parameters\": " + parameters + "}}");
        var serialization = Clients.serialization();

        Claim listed = serialization.unmarshal(claim, Claim.class);
        Object watched = serialization
                .unmarshal("{\"type\": \"ADDED\", \"object\": " + claim + "}", WatchEvent.class)
                .getObject();

        assertThat(listed.results()).map(result -> result.getDevice()).containsExactly("ours");
        assertThat(((Claim) watched).results()).isEqualTo(listed.results());
    }

    @ParameterizedTest
    @MethodSource("configs")
    void noConfigKeepsATemplateFromBeingRead(String parameters) {
        String event = """
            {"type": "ADDED", "object": {
             "apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaimTemplate", "metadata": {"name": "odd"},
             "spec": {"spec": {"devices": {"config": [{"opaque": {"driver": "x", "parameters": %s}}]}}}}}
            """.formatted(parameters);

        Object watched =
                Clients.serialization().unmarshal(event, WatchEvent.class).getObject();

        assertThat(((ClaimTemplate) watched)
                        .claimSpec()
                        .at("/devices/config/0/opaque/driver")
                        .asString())
                .isEqualTo("x");
    }

    @ParameterizedTest
    @MethodSource("configs")
    void aConfigIsReadAsThePlainTreeThatItIs(String parameters) {
        Claim claim = Claim.parse("""
            {"metadata": {"name": "odd"}, "status": {"allocation": {"devices": {"config": [
              {"source": "FromClaim", "requests": ["a"], "opaque": {"driver": "x", "parameters": %s}}]}}}}
            """.formatted(parameters));

        assertThat(claim.configs()).singleElement().satisfies(config -> {
            assertThat(config.driver()).isEqualTo("x");
            assertThat(config.requests()).containsExactly("a");
            assertThat(config.parameters().isObject()).isTrue();
            assertThat(config.parameters().size()).isPositive();
        });
        assertThat(claim.dropUnusedConfigs().configs()).isEmpty();
    }
}
