package io.kerf.node.hardware;

import io.kerf.api.device.PciAddress;
import io.kerf.node.hardware.CardSelector.ByAddress;
import io.kerf.node.hardware.CardSelector.ByUuid;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The GPUs that an administrator keeps from Kerf. One named by UUID has to be inspected once, to be recognised. */
public final class Exclusions {
    private final List<CardSelector> selectors;
    private final Map<PciAddress, ByUuid> uuids = new HashMap<>();
    private final Set<CardSelector> reported = new HashSet<>();

    public Exclusions(List<CardSelector> selectors) {
        this.selectors = List.copyOf(selectors);
    }

    public synchronized void identify(PciAddress card, String uuid) {
        uuids.put(card, new ByUuid(uuid));
    }

    public synchronized Optional<String> whyExcluded(PciAddress card) {
        return selectors.stream()
                .filter(selector -> matches(selector, card))
                .findFirst()
                .map(selector -> "GPU %s is excluded by the entry %s of node.excludeCards".formatted(card, selector));
    }

    /**
     * Takes the GPUs that are on the bus now, and returns the entries that match none of them, each only once. A UUID
     * waits until every GPU that may be asked has told its own.
     */
    public synchronized List<CardSelector> newlyUnmatched(Collection<PciAddress> cards) {
        uuids.keySet().retainAll(cards);
        boolean allKnown =
                cards.stream().allMatch(card -> uuids.containsKey(card) || selectors.contains(new ByAddress(card)));
        List<CardSelector> unmatched = selectors.stream()
                .distinct()
                .filter(selector -> allKnown || selector instanceof ByAddress)
                .filter(selector -> cards.stream().noneMatch(card -> matches(selector, card)))
                .filter(selector -> !reported.contains(selector))
                .toList();
        reported.addAll(unmatched);
        return unmatched;
    }

    private boolean matches(CardSelector selector, PciAddress card) {
        return selector.equals(new ByAddress(card)) || selector.equals(uuids.get(card));
    }
}
