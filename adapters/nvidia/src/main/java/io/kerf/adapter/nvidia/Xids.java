package io.kerf.adapter.nvidia;

import io.kerf.nvml.NvmlEvents.Event;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The XIDs that are no fault of a GPU's. The defaults follow the immediate action in NVIDIA's Xid Catalog. */
record Xids(Set<Integer> ignored) {
    /** Its action is RESTART_APP: one program's channel has failed, and the GPU goes on. */
    private static final Set<Integer> RESTART_APP = Set.of(
            8, 11, 13, 25, 31, 32, 39, 40, 41, 60, 68, 69, 70, 71, 72, 75, 76, 77, 80, 82, 83, 84, 85, 86, 88, 89, 94,
            96, 97, 98, 99, 100, 101, 102, 103, 104, 105, 126, 127, 128, 129, 130, 131, 132, 133, 134, 135, 139);

    /** Its action is IGNORE. */
    private static final Set<Integer> IGNORE =
            Set.of(37, 38, 43, 44, 63, 66, 67, 92, 93, 106, 107, 121, 137, 141, 152, 153, 157, 160, 161);

    /**
     * 45 follows another error or a killed program, and 154 tells of the recovery action, which is polled. For 109 the
     * catalogue advises a reset, but NVIDIA's device plugin and DRA driver count it as a program's doing.
     */
    private static final Set<Integer> OTHERS = Set.of(45, 109, 154);

    private static final Pattern NUMBER = Pattern.compile("[1-9]\\d{0,2}");

    static final Xids DEFAULT = new Xids(
            Stream.of(RESTART_APP, IGNORE, OTHERS).flatMap(Set::stream).collect(Collectors.toUnmodifiableSet()));

    /** The defaults, changed by the variables that the chart sets. */
    static Xids of(Map<String, String> environment) {
        Set<Integer> more = listed(environment, "KERF_IGNORED_XIDS");
        Set<Integer> ignored = new HashSet<>(DEFAULT.ignored());
        ignored.addAll(more);
        for (int fatal : listed(environment, "KERF_FATAL_XIDS")) {
            if (more.contains(fatal)) {
                throw new IllegalArgumentException(
                        "XID %d is in both KERF_IGNORED_XIDS and KERF_FATAL_XIDS".formatted(fatal));
            }
            ignored.remove(fatal);
        }
        return new Xids(Set.copyOf(ignored));
    }

    private static Set<Integer> listed(Map<String, String> environment, String variable) {
        String list = environment.getOrDefault(variable, "");
        Set<Integer> xids = new HashSet<>();
        for (String entry : list.isBlank() ? new String[0] : list.split(",", -1)) {
            if (!NUMBER.matcher(entry.strip()).matches()) {
                throw new IllegalArgumentException(
                        "%s must list XIDs from 1 to 999 between commas, but has \"%s\"".formatted(variable, entry));
            }
            xids.add(Integer.valueOf(entry.strip()));
        }
        return xids;
    }

    /** An XID that is not known to be harmless counts as a fault. */
    boolean ignores(Event event) {
        return event instanceof Event.Xid xid && ignored.contains((int) xid.code());
    }
}
