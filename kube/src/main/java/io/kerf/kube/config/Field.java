package io.kerf.kube.config;

import io.kerf.kube.resource.Quantities;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** A value in a config, with the path by which an error names it. */
record Field(String path, JsonNode value) {
    private static final int MAX_QUOTED = 60;

    boolean isAbsent() {
        return value.isMissingNode() || value.isNull();
    }

    Field get(String name) {
        return new Field(path.isEmpty() ? name : path + "." + name, value.path(name));
    }

    /** The keys of an object; an absent one has none. */
    List<String> keys() throws InvalidConfigException {
        if (!isAbsent() && !value.isObject()) {
            throw invalid("an object");
        }
        return List.copyOf(value.propertyNames());
    }

    void allowOnly(String... names) throws InvalidConfigException {
        for (String key : keys()) {
            if (!List.of(names).contains(key)) {
                throw new InvalidConfigException("unknown field \"%s\"; valid fields there: %s"
                        .formatted(clip(get(key).path), String.join(", ", names)));
            }
        }
    }

    /** The choice whose text this is, in any letter case. */
    <T> T oneOf(List<T> choices) throws InvalidConfigException {
        for (T choice : choices) {
            if (value.isString() && value.stringValue().equalsIgnoreCase(String.valueOf(choice))) {
                return choice;
            }
        }
        throw invalid((choices.size() == 1 ? "" : "one of ")
                + String.join(", ", choices.stream().map(String::valueOf).toList()));
    }

    int percent() throws InvalidConfigException {
        String text = scalar();
        if (!text.matches("[1-9][0-9]?|100")) {
            throw invalid("a whole number from 1 to 100");
        }
        return Integer.parseInt(text);
    }

    long mebibytes() throws InvalidConfigException {
        Optional<Long> size = Quantities.bytes(scalar()).map(bytes -> bytes >> 20);
        return size.filter(mebibytes -> mebibytes > 0)
                .orElseThrow(() -> invalid("a quantity of at least 1Mi, such as 4Gi"));
    }

    private String scalar() {
        return value.isString() ? value.stringValue() : value.toString();
    }

    private InvalidConfigException invalid(String expected) {
        String found = isAbsent() ? "missing" : clip(value.toString());
        return new InvalidConfigException(
                "%s is %s; it must be %s".formatted(path.isEmpty() ? "the config" : clip(path), found, expected));
    }

    private static String clip(String text) {
        return text.length() <= 2 * MAX_QUOTED ? text : text.substring(0, MAX_QUOTED) + "...";
    }
}
