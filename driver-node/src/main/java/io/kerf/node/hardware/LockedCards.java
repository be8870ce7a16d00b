package io.kerf.node.hardware;

import static java.util.Objects.requireNonNull;

import io.kerf.api.device.PciAddress;
import java.util.HashMap;
import java.util.Map;

/** The GPUs that one piece of work has to itself until it closes this. */
public final class LockedCards implements AutoCloseable {
    private final Map<PciAddress, LockedCard> cards = new HashMap<>();

    LockedCards() {}

    void add(LockedCard card) {
        cards.put(card.address(), card);
    }

    public LockedCard get(PciAddress address) {
        return requireNonNull(cards.get(address), () -> "GPU " + address + " is not locked");
    }

    @Override
    public void close() {
        cards.values().forEach(LockedCard::unlock);
        cards.clear();
    }
}
