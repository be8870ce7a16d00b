package io.kerf.node.layout;

import java.util.Locale;

/** How a request stands. The message goes into an Event. */
record LayoutStatus(String layout, State state, String message) {
    enum State {
        PENDING("LayoutPending"),
        REBOOTING("LayoutRebooting"),
        SUCCESS("LayoutApplied"),
        FAILED("LayoutFailed");

        final String reason;

        State(String reason) {
            this.reason = reason;
        }

        String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    static LayoutStatus pending(String layout, String cause) {
        return new LayoutStatus(layout, State.PENDING, "the layout %s is pending: %s".formatted(layout, cause));
    }

    static LayoutStatus rebooting(String layout) {
        return new LayoutStatus(
                layout, State.REBOOTING, "the layout %s needs a reboot, and is finished after it".formatted(layout));
    }

    static LayoutStatus success(String layout) {
        return new LayoutStatus(layout, State.SUCCESS, "the layout %s is in place".formatted(layout));
    }

    static LayoutStatus failed(String layout, String cause) {
        return new LayoutStatus(layout, State.FAILED, "the layout %s failed: %s".formatted(layout, cause));
    }
}
