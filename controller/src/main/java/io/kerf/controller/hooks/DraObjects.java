package io.kerf.controller.hooks;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimTemplate;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.kerf.api.Names;
import io.kerf.controller.gpuclass.DeviceClasses;

/** What the controller makes in DRA mode, and what goes with that mode. Claims are their pods', and stay. */
public final class DraObjects {
    private DraObjects() {}

    static boolean canExist(KubernetesClient client) {
        return client.getApiResources("resource.k8s.io/v1") != null;
    }

    /** The slices go first, so that the scheduler allocates nothing more. */
    public static void delete(KubernetesClient client) {
        if (canExist(client)) {
            client.resources(ResourceSlice.class)
                    .withField("spec.driver", Names.DRIVER)
                    .delete();
            client.resources(DeviceClass.class)
                    .withLabel(DeviceClasses.CLASS_LABEL)
                    .delete();
            deleteTemplates(client);
        }
    }

    // As generic objects, since a tenant can put the label on a template whose config does not decode.
    private static void deleteTemplates(KubernetesClient client) {
        var templates = client.genericKubernetesResources(
                ResourceDefinitionContext.fromResourceType(ResourceClaimTemplate.class));
        templates
                .inAnyNamespace()
                .withLabel(DeviceClasses.CLASS_LABEL)
                .list()
                .getItems()
                .forEach(template -> templates
                        .inNamespace(template.getMetadata().getNamespace())
                        .withName(template.getMetadata().getName())
                        .delete());
    }
}
