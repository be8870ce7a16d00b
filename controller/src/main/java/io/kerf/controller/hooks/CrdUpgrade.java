package io.kerf.controller.hooks;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.kerf.kube.runtime.Clients;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The chart's upgrade hook: applies the CRDs in the files named, which Helm itself only ever installs. */
public final class CrdUpgrade {
    // Under any other name, a later `helm install` over these CRDs would find their fields taken.
    private static final String FIELD_MANAGER = "helm";

    private CrdUpgrade() {}

    public static void main(String[] files) throws IOException {
        try (KubernetesClient client = Clients.connect()) {
            // As generic objects, so that the schema arrives exactly as the chart has it.
            var crds = client.genericKubernetesResources(
                    ResourceDefinitionContext.fromResourceType(CustomResourceDefinition.class));
            for (String file : files) {
                GenericKubernetesResource crd = client.getKubernetesSerialization()
                        .unmarshal(Files.readString(Path.of(file)), GenericKubernetesResource.class);
                crds.resource(crd).fieldManager(FIELD_MANAGER).forceConflicts().serverSideApply();
            }
        }
    }
}
