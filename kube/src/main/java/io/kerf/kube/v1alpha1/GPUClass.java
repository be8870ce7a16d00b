package io.kerf.kube.v1alpha1;

import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.Version;
import io.kerf.api.Names;

/** A set of GPUs and the ways in which pods may ask for them. */
@Group(Names.DRIVER)
@Version("v1alpha1")
@Plural("gpuclasses")
public final class GPUClass extends CustomResource<GPUClassSpec, GPUClassStatus> {}
