package io.kerf.api.yaml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class YamlTest {
    private static final String CLEAN = """
            cards:
              - id: 0x20B7
                shared: true
                count: 2
              - id: 0x20B7
                shared: false
                count: 2
            """;

    private static List<String> cards(String text) throws InvalidFileException {
        List<String> cards = new ArrayList<>();
        for (Value card : Yaml.read(text).allowOnly("cards").get("cards").items()) {
            card.allowOnly("id", "shared", "count");
            cards.add("%s %s %d"
                    .formatted(
                            card.get("id").text(),
                            card.get("shared").bool(),
                            card.get("count").integer(1, 7)));
        }
        return cards;
    }

    static Stream<String> spellings() {
        String json = """
                {
                \t"cards": [
                \t\t{"id":"0x20B7","shared":true,"count":2},
                \t\t{"id":\t"0x20B7", "shared": false, "count": 2.0}
                \t]
                }
                """;
        return Stream.of(
                CLEAN,
                CLEAN.replace("\n", "\r\n"),
                CLEAN.replace("\n", "\r"),
                "\uFEFF" + CLEAN,
                "# Größe\n---\n" + CLEAN.replace("\n", " # why\n") + "---\n",
                CLEAN.replace("count: 2", "count: \"2\"")
                        .replace("true", "'True'")
                        .replace("false", "no"),
                CLEAN.replace(' ', '\u00A0'),
                CLEAN.replace(": ", ":\t").replace("\n", "\t# why\n\t\n"),
                CLEAN.replace(": ", ": \t ").replace("- ", "-\t"),
                "cards: [\n\t  {id: 0x20B7,\t shared: true, count: 0x2},\n \t {id: 0x20B7, shared: no, count: 0o2}]",
                CLEAN.replaceFirst("2\n", "02\n").replace(": 2\n", ": 0.2e+1\n"),
                "# Joined from two files\n\uFEFF" + CLEAN,
                "%YAML 1.2\n---\n" + CLEAN.replace("count: ", "count: !!int ") + "...\n",
                "cards:\n- &a30/1g.6gb {id: 0x20B7, shared: true, count: 2}\n- {<<: *a30/1g.6gb, shared: false}",
                json,
                "\t" + json.replace(":", "\t : "),
                "// Ours\n" + json.replace("\t]", "\t// No more\n\t]"),
                "\uFEFF" + json.replace("\n", "\r\n"),
                "cards:\n- &first {id: 0x20B7, shared: true, count: 2}\n- shared: false\n  <<: *first\n",
                "cards:\n- {id: &id 0x20B7, <<: &rest {shared: true, count: 2}}\n- <<: [{id: *id, shared: off}, *rest]");
    }

    @ParameterizedTest
    @MethodSource("spellings")
    void aFileAsPeopleSaveItReadsLikeACleanOne(String text) throws InvalidFileException {
        assertThat(cards(text)).containsExactly("0x20B7 true 2", "0x20B7 false 2");
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                arguments(CLEAN.replace("false", "maybe"), "line 6: cards[1].shared is \"maybe\"; it must be true or"),
                arguments(CLEAN.replace("count: 2", "count: 8"), "line 4: cards[0].count is \"8\"; it must be a whole"),
                arguments(CLEAN.replace("count: 2", "count: 010"), "line 4: cards[0].count is \"010\""),
                arguments(CLEAN.replace("count: 2", "count: 25e-1"), "line 4: cards[0].count is \"25e-1\""),
                arguments(CLEAN.replace("count: 2", "count: ~"), "line 4: cards[0].count is missing"),
                arguments(CLEAN.replace("false", "\"\\UFFFFFFFF\""), "line 6: not valid YAML: an escape names no"),
                arguments(CLEAN.replace("false", "\"\\U00110000\""), "line 6: not valid YAML"),
                arguments(CLEAN + "  - \"\\x", "line 8: not valid YAML"),
                arguments("cards:\n- &self {<<: *self}", "line 2: *self names no anchor"),
                arguments("cards:\n- &a {}\n- &a {<<: *a}", "line 3: *a names no anchor"),
                arguments("[cards]: 1", "line 1: a key must be text"),
                arguments(CLEAN.replace("    count: 2\n", ""), "line 2: cards[0].count is missing"),
                arguments(CLEAN.replace("shared", "shard"), "line 3: cards[0].shard is unknown; valid keys there: id,"),
                arguments(CLEAN + "    id: 1\n", "line 8: \"id\" is already set on line 5"),
                arguments(CLEAN + "---\ncards: []\n", "line 9: a second document starts here"),
                arguments(CLEAN + "\tid: 1\n", "line 8: not valid YAML: found character '\\t(TAB)'"),
                arguments(CLEAN.replace("\n", "\r\n") + "  - \u0001", "line 8: the character U+0001 is not allowed"),
                arguments("cards: [\n{id: 1},\n", "line 3: not valid YAML"),
                arguments("cards: &all [*all]", "line 1: *all names no anchor"),
                arguments("cards:\n- <<: 3", "line 2: not valid YAML: Expected mapping"),
                arguments("cards: {}", "line 1: cards is an empty map; it must be a list"),
                arguments("words", "line 1: the file's content is \"words\"; it must be a map"),
                arguments("cards: " + "[".repeat(100_000), "line 1: nested more than 32 deep"),
                arguments("#".repeat(Yaml.MAX_CHARACTERS + 1), "line 1: the file is longer than"));
    }

    @ParameterizedTest(name = "{1}")
    @MethodSource("mistakes")
    void aWrongFileGetsItsLineAndCause(String text, String message) {
        assertThatThrownBy(() -> cards(text))
                .isInstanceOf(InvalidFileException.class)
                .hasMessageStartingWith(message);
    }

    @Test
    void aliasesThatMultiplyAreRefused() {
        var text = new StringBuilder("a0: &a0 [x, x]\n");
        for (int i = 1; i < 60; i++) {
            text.append("a%d: &a%d [*a%d, *a%d]\n".formatted(i, i, i - 1, i - 1));
        }
        assertThatThrownBy(() -> Yaml.read(text.toString())).hasMessageContaining("more than 100000 values");
    }

    @Test
    void anEmptyFileIsAbsent() throws InvalidFileException {
        assertThat(Yaml.read("# nothing yet\n").isAbsent()).isTrue();
    }

    @Test
    void textThatLooksLikeAnAnchorOrAMergeStaysText() throws InvalidFileException {
        Value file = Yaml.read("\"<<\": rm *.bak &/tmp $1\nnull: x");
        assertThat(file.get("<<").text()).isEqualTo("rm *.bak &/tmp $1");
        assertThat(file.get("null").text()).isEqualTo("x");
    }

    @Test
    void theEscapesForSeparatorsCountOnlyInDoubleQuotes() throws InvalidFileException {
        Value file = Yaml.read("""
                quoted: "a\\Lb\\Pc\\\\Ld\\\\\\Pe"
                single: 'a\\Lb\\P'
                plain: C:\\Logs\\\\Path
                """);
        assertThat(file.get("quoted").text()).isEqualTo("a\u2028b\u2029c\\Ld\\\u2029e");
        assertThat(file.get("single").text()).isEqualTo("a\\Lb\\P");
        assertThat(file.get("plain").text()).isEqualTo("C:\\Logs\\\\Path");
    }

    @Test
    void anAnchorServesAnyNumberOfAliasesWithinTheLimitOnValues() throws InvalidFileException {
        assertThat(cards("cards:\n- &a {id: x, shared: on, count: 1}\n" + "- *a\n".repeat(1000)))
                .hasSize(1001);
    }
}
