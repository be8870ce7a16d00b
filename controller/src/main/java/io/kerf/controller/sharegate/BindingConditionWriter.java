package io.kerf.controller.sharegate;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.resource.v1.AllocatedDeviceStatus;
import io.fabric8.kubernetes.api.model.resource.v1.AllocatedDeviceStatusBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.kerf.kube.resource.Claim;
import io.kerf.kube.v1alpha1.Conditions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the scheduler of a ruling, through the binding conditions in each claim's status. */
public final class BindingConditionWriter {
    private static final Logger LOG = LoggerFactory.getLogger(BindingConditionWriter.class);

    private final KubernetesClient client;

    public BindingConditionWriter(KubernetesClient client) {
        this.client = client;
    }

    /** A grant may rest on a refusal, so refusals come first and a failure ends all. */
    public void give(ShareDecision ruling, List<Claim> claims) {
        for (Claim claim : claims) {
            String reason = ruling.refusals().get(claim.getMetadata().getUid());
            if (reason != null) {
                answer(claim, Conditions.of(Claim.SHARE_REFUSED, true, "Conflict", reason));
                LOG.info("claim {}: refused, to be scheduled again: {}", claim, reason);
            }
        }
        for (Claim claim : claims) {
            if (ruling.grants().contains(claim.getMetadata().getUid())) {
                answer(
                        claim,
                        Conditions.of(Claim.SHARE_GRANTED, true, "Fenced", "nothing that overlaps it is on offer"));
                LOG.info("claim {}: granted", claim);
            }
        }
    }

    // The resource version makes the write fail if the ruling was on an earlier allocation of this claim.
    private void answer(Claim claim, Condition condition) {
        List<Map<String, Object>> patch = new ArrayList<>();
        patch.add(add("/metadata/resourceVersion", claim.getMetadata().getResourceVersion()));
        if (!claim.hasDeviceStatus()) {
            patch.add(add("/status/devices", List.of()));
        }
        for (var result : claim.waitingResults()) {
            AllocatedDeviceStatus status = new AllocatedDeviceStatusBuilder()
                    .withDriver(result.getDriver())
                    .withPool(result.getPool())
                    .withDevice(result.getDevice())
                    .withShareID(result.getShareID())
                    .withConditions(Conditions.stamp(List.of(condition), List.of(), Instant.now()))
                    .build();
            patch.add(add("/status/devices/-", status));
        }
        client.resource(claim)
                .subresource("status")
                .patch(
                        PatchContext.of(PatchType.JSON),
                        client.getKubernetesSerialization().asJson(patch));
    }

    private static Map<String, Object> add(String path, Object value) {
        return Map.of("op", "add", "path", path, "value", value);
    }
}
