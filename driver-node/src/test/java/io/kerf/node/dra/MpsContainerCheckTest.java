package io.kerf.node.dra;

import static io.kerf.node.Allocated.pod;
import static io.kerf.node.Allocated.result;
import static io.kerf.node.Allocated.share;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodStatusBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.kerf.api.state.Owner;
import io.kerf.node.Allocated;
import io.kerf.node.prepare.Allocation;
import io.kerf.node.prepare.ClaimException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MpsContainerCheckTest {
    private static final String MPS = "gpu-0000-18-00-0-mps";
    private static final String WHOLE = "gpu-0000-2a-00-0";
    private static final ResourceClaim OTHER = Allocated.claim(
            "other",
            List.of(
                    result("card/large", WHOLE),
                    result("nic", "eth0").edit().withDriver("nic.example.com").build()),
            List.of());

    @ParameterizedTest
    @ValueSource(strings = {"own", "own/a own/b", "own/a other", "own/a other/card"})
    void anMpsShareBesideAnotherDeviceIsRefused(String uses) {
        assertThatThrownBy(() -> check(pod("pod", "own/b", uses)))
                .hasMessageContainingAll("\"c1\"", MpsContainerCheck.RULE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"own/a", "own/a own/a", "own/a other/nic", "other"})
    void anMpsShareAloneInItsContainerPasses(String uses) {
        assertThatCode(() -> check(pod("pod", "own/b", uses))).doesNotThrowAnyException();
    }

    @Test
    void initContainersAndClaimsMadeFromTemplatesCount() {
        Pod pod = pod("pod", "own/a entry");
        pod.getSpec().setInitContainers(pod.getSpec().getContainers());
        pod.getSpec().setContainers(List.of());
        pod.getSpec().getResourceClaims().getLast().setResourceClaimName(null);
        pod.setStatus(new PodStatusBuilder()
                .addNewResourceClaimStatus("entry", "other")
                .build());
        assertThatThrownBy(() -> check(pod)).hasMessageContaining(WHOLE + " (claim other)");
    }

    @Test
    void theClaimMadeForExtendedResourcesCounts() {
        Pod pod = pod("pod", "own/a");
        pod.setStatus(new PodStatusBuilder()
                .withNewExtendedResourceClaimStatus()
                .withResourceClaimName("other")
                .addNewRequestMapping("c0", "card", "gpu.deckhouse.io/gpu")
                .endExtendedResourceClaimStatus()
                .build());
        assertThatThrownBy(() -> check(pod)).hasMessageContaining(WHOLE + " (claim other)");
    }

    private static void check(Pod pod) throws ClaimException {
        ResourceClaim own = Allocated.claim("own", List.of(share("a", MPS, 10), share("b", MPS, 10)), List.of());
        own.getMetadata().setUid("uid");
        Allocation allocation = Allocated.parse(new Owner.Claim("team", "own", "uid"), own, Allocated.POOL);
        MpsContainerCheck.check(allocation, pod, name -> name.equals("other") ? Allocated.lenient(OTHER) : null);
    }
}
