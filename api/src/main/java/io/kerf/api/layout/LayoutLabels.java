package io.kerf.api.layout;

import io.kerf.api.Names;

/**
 * The Node labels of one vendor's layouts.
 *
 * @param request names the wanted layout
 */
public record LayoutLabels(String request) {
    /**
     * Whether the request is in the vendor's own domain, as that of NVIDIA's MIG manager is. Only one vendor's can be,
     * since its labels, checkpoint and ConfigMaps have no vendor in their names. Any number are in Kerf's domain.
     */
    public boolean isPrimary() {
        return !request.startsWith(Names.DRIVER + "/");
    }

    /** Says how the request stands. */
    public String state() {
        return request + ".state";
    }

    /** Names the layout that the state refers to. */
    public String layout() {
        return isPrimary() ? Names.LAYOUT_LABEL : request + ".layout";
    }
}
