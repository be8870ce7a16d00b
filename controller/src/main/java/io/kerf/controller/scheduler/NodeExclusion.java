package io.kerf.controller.scheduler;

/** What keeps a pod off a node. */
public sealed interface NodeExclusion {
    /** It reads on from "ruled out by". */
    String message();

    record Affinity() implements NodeExclusion {
        @Override
        public String message() {
            return "the pod's node selector or affinity";
        }
    }

    record ClaimElsewhere() implements NodeExclusion {
        @Override
        public String message() {
            return "a claim of the pod's that is allocated on another node";
        }
    }

    record Tainted(String key) implements NodeExclusion {
        @Override
        public String message() {
            return "the taint " + key;
        }
    }

    /** It ends by itself. */
    record StaleResourceName(String resource) implements NodeExclusion {
        @Override
        public String message() {
            return "a kubelet that still takes %s for a departed device plugin's".formatted(resource);
        }
    }

    /** It is not the pod's to lift. */
    record OutOfService() implements NodeExclusion {
        @Override
        public String message() {
            return "being cordoned or not ready";
        }
    }
}
