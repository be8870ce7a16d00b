package io.kerf.node.records;

import static java.util.Objects.requireNonNull;

import io.kerf.api.plugin.PluginNames;
import io.kerf.api.state.Owner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Which claim. The UID becomes part of file names and CDI ids, so only one that is safe there is accepted. */
public record ClaimRef(String namespace, String name, String uid) {
    private static final Pattern UID = Pattern.compile("[A-Za-z0-9]([A-Za-z0-9-]{0,126}[A-Za-z0-9])?");

    /** In the UID of an MPS replica, it comes before the number of replicas. */
    public static final String OF = "-of";

    private static final Pattern REPLICA = Pattern.compile(PluginNames.HOLDER_PREFIX + ".*" + OF + "(\\d{1,4})");

    public ClaimRef {
        requireNonNull(namespace, "namespace");
        requireNonNull(name, "name");
        if (!isValidUid(uid)) {
            throw new IllegalArgumentException("a claim's UID must be 1 to 128 letters, digits and inner dashes");
        }
    }

    public static boolean isValidUid(String uid) {
        return UID.matcher(uid).matches();
    }

    /** Whether it stands for a device that the device plugin gave out. It then bears the name of the pod, once known. */
    public boolean isFromPlugin() {
        return PluginNames.isPod(uid);
    }

    public Owner owner() {
        return isFromPlugin() ? new Owner.PluginDevice(namespace, name, uid) : new Owner.Claim(namespace, name, uid);
    }

    /** For an MPS replica, how many its device has; otherwise 0. */
    public int parts() {
        Matcher replica = REPLICA.matcher(uid);
        return replica.matches() ? Integer.parseInt(replica.group(1)) : 0;
    }

    @Override
    public String toString() {
        return "%s/%s (%s)".formatted(namespace, name, uid);
    }
}
