package io.kerf.api.state;

/**
 * Pods that may use one MPS daemon together. Its clients share a {@code /dev/shm} and can command it, so a device serves
 * one tenant at a time.
 */
public sealed interface Tenant {
    /** The attribute by which an MPS device tells the scheduler its tenant. It is empty while the device has none. */
    String ATTRIBUTE = "mpsTenant";

    /** The value of the {@link #ATTRIBUTE}. Neither kind of name has more than 63 of its 64 characters. */
    String attribute();

    /** The default. */
    record Namespace(String name) implements Tenant {
        @Override
        public String attribute() {
            return name;
        }

        @Override
        public String toString() {
            return "the namespace " + name;
        }
    }

    /** All users of a GPUClass or a sharing group in which an administrator has set {@code acrossNamespaces}. */
    record Group(String name) implements Tenant {
        @Override
        public String attribute() {
            return "*" + name;
        }

        @Override
        public String toString() {
            return "the users of " + name;
        }
    }
}
