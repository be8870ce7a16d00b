package io.kerf.node.kubelet;

/** One device of one container. The kubelet does not tell the pod's UID. */
public record Assignment(String namespace, String pod, String container, Source source) {
    public sealed interface Source {}

    /** Handed out by a device plugin, which need not be Kerf. */
    public record FromPlugin(String resource, String id) implements Source {
        /** Comes between a device's UUID and the number of a replica. */
        public static final String REPLICA = "::";

        public boolean isReplica() {
            return id.contains(REPLICA);
        }

        /** Of the GPU or partition. */
        public String uuid() {
            return isReplica() ? id.substring(0, id.indexOf(REPLICA)) : id;
        }
    }

    /**
     * Allocated by Kerf's DRA driver to a claim in the pod's namespace.
     *
     * @param device its name in the slice
     */
    public record FromClaim(String claim, String device) implements Source {}
}
