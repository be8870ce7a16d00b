package io.kerf.controller.sharegate;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.resource.v1.AllocatedDeviceStatus;
import io.fabric8.kubernetes.api.model.resource.v1.AllocatedDeviceStatusBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.DeviceConflict;
import io.kerf.kube.resource.Claim;
import io.kerf.kube.runtime.PerformsIo;
import io.kerf.kube.v1alpha1.Conditions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the scheduler of a decision, through the binding conditions in each claim's status. */
@PerformsIo
public final class BindingConditionWriter {
    private static final Logger LOG = LoggerFactory.getLogger(BindingConditionWriter.class);

    private final KubernetesClient client;

    public BindingConditionWriter(KubernetesClient client) {
        this.client = client;
    }

    /** A grant may rest on a refusal, so refusals come first and a failure ends all. */
    public void write(ShareDecision decision, List<AllocatedClaim> claims) {
        for (AllocatedClaim claim : claims) {
            DeviceConflict conflict = decision.refusals().get(claim.uid());
            if (conflict != null) {
                answer(claim.object(), Conditions.of(Claim.SHARE_REFUSED, true, "Conflict", conflict.message()));
                LOG.info("claim {}: refused, to be scheduled again: {}", claim.object(), conflict.message());
            }
        }
        for (AllocatedClaim claim : claims) {
            if (decision.grants().contains(claim.uid())) {
                answer(
                        claim.object(),
                        Conditions.of(Claim.SHARE_GRANTED, true, "Fenced", "no other claim is in its way"));
                LOG.info("claim {}: granted", claim.object());
            }
        }
    }

    // The resource version makes the write fail if the decision was on an earlier allocation of this claim.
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
