package io.kerf.node.health;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.DeviceId;
import io.kerf.node.hardware.Exclusions;
import io.kerf.node.hardware.LockedCard;
import io.kerf.node.layout.LayoutBlocks;
import java.util.Optional;
import java.util.function.Supplier;

/** Stops the claims that the scheduler placed before it learnt that their hardware was withdrawn. */
public final class Gate {
    private final Exclusions exclusions;
    private final Examiner examiner;
    private final LayoutBlocks withdrawals;
    private final Supplier<Optional<String>> host;

    public Gate(Exclusions exclusions, Examiner examiner, LayoutBlocks withdrawals) {
        this(exclusions, examiner, withdrawals, Optional::empty);
    }

    /** The last tells why the host could give no device to any container, if that is so. */
    public Gate(Exclusions exclusions, Examiner examiner, LayoutBlocks withdrawals, Supplier<Optional<String>> host) {
        this.host = host;
        this.exclusions = exclusions;
        this.examiner = examiner;
        this.withdrawals = withdrawals;
    }

    /** Why a new claim may have nothing at all, not even admin access. */
    public Optional<String> objectionToAll() {
        return host.get();
    }

    /** Why a new claim may not have this device of the GPU. */
    public Optional<String> objectionTo(DeviceId device, LockedCard locked, Card card, boolean passedThrough)
            throws AdapterException {
        if (card.capabilities().onlyPassesThrough()) {
            return exclusions.whyExcluded(device.card());
        }
        exclusions.identify(device.card(), card.uuid());
        Optional<String> withheld =
                exclusions.whyExcluded(device.card()).or(() -> withdrawals.objectionTo(device, card));
        return withheld.isPresent() ? withheld : objectionToHealth(device, locked, card, passedThrough);
    }

    /** The part of that which a switch of the GPU's mode can change. */
    public Optional<String> objectionToHealth(DeviceId device, LockedCard locked, Card card, boolean passedThrough)
            throws AdapterException {
        Health health = examiner.examine(locked, card);
        return health.objectionTo(device, card.capabilities().geometry())
                .or(() -> Optional.ofNullable(passedThrough ? null : health.notReady())
                        .map(cause -> "GPU %s is not ready: %s".formatted(device.card(), cause.message())));
    }
}
