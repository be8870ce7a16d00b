package io.kerf.node.layout;

import java.util.List;

/** What a request comes to. */
sealed interface Plan {
    record Refused(String cause) implements Plan {}

    record Waiting(String cause) implements Plan {}

    /** With no GPUs to change, the layout is in place. */
    record Ready(Goal goal, List<Seat> changing) implements Plan {}
}
