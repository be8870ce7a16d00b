package io.kerf.controller.gpuclass;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

/** Lists the valid choices in a message. */
final class Choices {
    private static final int MOST = 24;

    private Choices() {}

    static String of(Collection<String> choices) {
        return near("", choices);
    }

    /** Where there are too many to list, those that begin most like the wanted one are kept. */
    static String near(String wanted, Collection<String> choices) {
        List<String> distinct = choices.stream().distinct().sorted().toList();
        String listed = distinct.stream()
                .sorted(Comparator.comparingInt(choice -> -commonPrefix(wanted, choice)))
                .limit(MOST)
                .sorted()
                .collect(Collectors.joining(", "));
        return distinct.size() <= MOST ? listed : listed + " and " + (distinct.size() - MOST) + " more";
    }

    private static int commonPrefix(String first, String second) {
        int length = 0;
        while (length < Math.min(first.length(), second.length()) && first.charAt(length) == second.charAt(length)) {
            length++;
        }
        return length;
    }
}
