package io.kerf.contract;

import io.kerf.api.adapter.Fault;
import io.kerf.contract.wire.HealthMessages;
import io.kerf.contract.wire.HealthMessages.Batch;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Keeps one GPU's faults, which an adapter tells once, until the node has acknowledged them. Used in the GPU's turn. */
final class FaultLog {
    /** Begins each cursor, so that those of an earlier process acknowledge nothing. */
    private final String life = UUID.randomUUID() + "/";

    private final Pattern cursors = Pattern.compile(Pattern.quote(life) + "(\\d{1,18})");

    /** Each with the number of the last answer before which it struck. */
    private final Map<Fault, Long> unacknowledged = new LinkedHashMap<>();

    private long answers;

    /** When it is full the oldest stay, since later faults tend to follow from them. */
    Batch answer(String cursor, List<Fault> fresh) {
        Matcher ours = cursors.matcher(cursor);
        if (ours.matches()) {
            long received = Long.parseLong(ours.group(1));
            unacknowledged.values().removeIf(answer -> answer <= received);
        }
        answers++;
        for (Fault fault : fresh) {
            if (unacknowledged.size() < HealthMessages.MAX_FAULTS || unacknowledged.containsKey(fault)) {
                unacknowledged.put(fault, answers);
            }
        }
        return new Batch(List.copyOf(unacknowledged.keySet()), life + answers);
    }
}
