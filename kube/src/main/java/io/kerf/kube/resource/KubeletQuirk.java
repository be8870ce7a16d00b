package io.kerf.kube.resource;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeStatus;
import io.fabric8.kubernetes.api.model.NodeSystemInfo;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What only the nodes of some releases get wrong or lack. A kubelet may be three releases older than the API server. */
public enum KubeletQuirk {
    LACKS_STABLE_DRA(34),

    /** Device metadata has the one version {@code v1alpha1}, and some programs of that time read its file as one document. */
    PREDATES_BETA_METADATA(37),

    /**
     * While it has a resource name as a device plugin's, it may fail a container that has that limit served by a claim
     * (kubernetes/kubernetes#141426).
     */
    FAILS_CLAIMS_BY_PLUGIN_NAME(38);

    private static final Pattern VERSION = Pattern.compile("v1\\.(\\d{1,4})\\.");

    private final int fixedIn;

    KubeletQuirk(int fixedIn) {
        this.fixedIn = fixedIn;
    }

    /** A kubelet of a version that cannot be read is taken for the newest. */
    public boolean isOn(Node node) {
        return Optional.ofNullable(node.getStatus())
                .map(NodeStatus::getNodeInfo)
                .map(NodeSystemInfo::getKubeletVersion)
                .map(VERSION::matcher)
                .filter(Matcher::lookingAt)
                .filter(version -> Integer.parseInt(version.group(1)) < fixedIn)
                .isPresent();
    }
}
