package io.kerf.kube.v1alpha1;

import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.Version;
import io.kerf.api.DnsNames;
import io.kerf.api.Names;
import io.kerf.api.device.PciAddress;

/** One GPU. Its node creates it and alone writes its status; administrators may add labels. */
@Group(Names.DRIVER)
@Version("v1alpha1")
@Plural("physicalgpus")
public final class PhysicalGPU extends CustomResource<Void, PhysicalGPUStatus> {
    public static String name(String node, PciAddress address) {
        return DnsNames.join(node, address.dashed());
    }
}
