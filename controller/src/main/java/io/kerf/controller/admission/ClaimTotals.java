package io.kerf.controller.admission;

import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.scheduler.Features;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Checks the requests of a hand-written claim together.
 *
 * @param requests those for Kerf's classes, in order, each sound by itself
 * @param narrowed whether selectors or constraints shorten the search by an unknown amount
 */
record ClaimTotals(Map<ClaimRequest, Found> requests, boolean narrowed) {
    List<String> check(Features features) throws Refusal {
        checkShares();
        Map<Found, List<ClaimRequest>> byOffer = new LinkedHashMap<>();
        requests.forEach((request, found) -> {
            if (!request.isAlternative() && !request.wantsAll()) {
                byOffer.computeIfAbsent(found, _ -> new ArrayList<>()).add(request);
            }
        });
        List<Search> searches = new ArrayList<>();
        for (var entry : byOffer.entrySet()) {
            Found found = entry.getKey();
            int count = entry.getValue().stream()
                    .mapToInt(each -> (int) each.count())
                    .sum();
            var _ = Amounts.check("the claim", count, found, features);
            var form = Search.Form.plain(
                    found.offer().share() != null, entry.getValue().size(), features);
            searches.add(Search.worst(count, found.offer().shape(), found.supplies(), form));
        }
        double visits = Search.visits(searches);
        String slow = "on a node that is just short of this claim, the scheduler's search can hold up every other pod;"
                + " ask for fewer devices, or by a limit in the pod";
        if (visits > Search.TIMEOUT && !narrowed) {
            throw new Refusal(slow);
        }
        return visits > Search.LIMIT ? List.of(slow) : List.of();
    }

    // A refused claim is allocated anew as a whole, so one that overlaps itself would do so again and again.
    private void checkShares() throws Refusal {
        for (var share : requests.entrySet()) {
            for (var other : requests.entrySet()) {
                if (share.getValue().offer().share() != null
                        && !other.getValue().equals(share.getValue())
                        && !other.getKey().parent().equals(share.getKey().parent())) {
                    throw new Refusal(
                            ("%s is for a share and %s is of another class; the scheduler could put them on the"
                                            + " same hardware, so give each a claim of its own")
                                    .formatted(share.getKey(), other.getKey()));
                }
            }
        }
    }
}
