package io.kerf.controller.explain;

import io.kerf.controller.explain.Need.Request;
import io.kerf.controller.explain.Need.Source;
import io.kerf.controller.stock.Outlook;
import java.util.List;

/** What every node with GPUs could do for some requests. */
record Survey(List<Request> requests, List<Prospect> all) {
    /** The nodes that the pod may run on. */
    List<Prospect> open() {
        return all.stream().filter(node -> node.barrier().isEmpty()).toList();
    }

    /** What keeps the pod off the other nodes on which the requests fit. */
    List<String> barriers(Outlook outlook) {
        return all.stream()
                .filter(node -> node.barrier().isPresent() && node.fits(outlook))
                .flatMap(node -> node.barrier().stream())
                .distinct()
                .sorted()
                .toList();
    }

    Survey only(int index) {
        return new Survey(
                List.of(requests.get(index)),
                all.stream().map(node -> node.only(index)).toList());
    }

    /** Whether they fit on some node that the pod may run on. */
    boolean fits(Outlook outlook) {
        return open().stream().anyMatch(node -> node.fits(outlook));
    }

    boolean hasCandidates(int index) {
        return all.stream()
                .anyMatch(node -> !node.lots().get(index).candidates().isEmpty());
    }

    boolean wantsUnrouted() {
        return requests.stream().anyMatch(request -> request.source() instanceof Need.Source.Unrouted);
    }

    boolean wantsShares() {
        return requests.stream()
                .anyMatch(request -> request.source() instanceof Source.Offered offered
                        && offered.offer().share() != null);
    }

    /** Whether the pod's nodes have GPUs, but none that has ever been in a state to say what it is. */
    boolean knowsNoCardYet() {
        return !open().isEmpty()
                && open().stream().allMatch(node -> node.stock().cards().isEmpty());
    }
}
