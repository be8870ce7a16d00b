package io.kerf.api.yaml;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Respells what people write, and the library's scanner refuses. Every line keeps its number. */
final class ScannerInput {
    private static final Pattern COMMENT_LINE = Pattern.compile("(?m)^[ \t]*+//.*");
    private static final Pattern LINE = Pattern.compile("(?m)^( *+)([ \t]*+)([^\r\n]++)");
    private static final Pattern ANCHOR = Pattern.compile("(?<=^|[\\s\\[{,])[&*][^\\s,\\[\\]{}]++");

    /** Characters for private use, which stand in for those that the scanner does not take in an anchor's name. */
    private static final char DOT = '\uE02E';

    private static final char SLASH = '\uE02F';

    /** The scanner lacks the escapes for the line and paragraph separators. */
    private static final Pattern ESCAPE = Pattern.compile("\\\\[\\\\LP]");

    /** Each follows the escape for a no-break space, which is resolved exactly where theirs would be. */
    private static final char LINE_SEPARATOR = '\uE04C';

    private static final char PARAGRAPH_SEPARATOR = '\uE050';

    private ScannerInput() {}

    /** Web pages indent with no-break spaces, and editors allow comment lines in JSON. */
    static String of(String text) {
        String body = text.replace("\uFEFF", "").replace('\u00A0', ' ');
        String uncommented = COMMENT_LINE.matcher(body).replaceAll("");
        String spaced = uncommented.stripLeading().startsWith("{")
                ? uncommented.replace('\t', ' ')
                : withoutSeparatingTabs(body);
        return ANCHOR.matcher(withKnownEscapes(spaced))
                .replaceAll(name ->
                        Matcher.quoteReplacement(name.group().replace('.', DOT).replace('/', SLASH)));
    }

    /** Gives back the text of a scalar in which something looked like an anchor or an escape. */
    static String restore(String scalar) {
        return scalar.replace(DOT, '.')
                .replace(SLASH, '/')
                .replace("\u00A0" + LINE_SEPARATOR, "\u2028")
                .replace("\u00A0" + PARAGRAPH_SEPARATOR, "\u2029")
                .replace("\\_" + LINE_SEPARATOR, "\\L")
                .replace("\\_" + PARAGRAPH_SEPARATOR, "\\P");
    }

    private static String withKnownEscapes(String text) {
        return ESCAPE.matcher(text)
                .replaceAll(escape -> Matcher.quoteReplacement(
                        switch (escape.group()) {
                            case "\\L" -> "\\_" + LINE_SEPARATOR;
                            case "\\P" -> "\\_" + PARAGRAPH_SEPARATOR;
                            default -> escape.group();
                        }));
    }

    /** A tab that indents stays one, since only the scanner knows whether it may be there. */
    private static String withoutSeparatingTabs(String text) {
        return LINE.matcher(text)
                .replaceAll(line -> Matcher.quoteReplacement(line.group(1)
                        + line.group(2).replace(' ', '\t')
                        + line.group(3).replace('\t', ' ')));
    }
}
