package io.kerf.contract.conformance;

/**
 * How an adapter fared against one rule.
 *
 * @param subject the adapter, a GPU or a device
 * @param detail why it failed or was skipped; empty if it passed
 */
public record Outcome(Verdict verdict, String subject, String rule, String detail) {
    public enum Verdict {
        PASS,
        FAIL,
        SKIP
    }

    public boolean failed() {
        return verdict == Verdict.FAIL;
    }

    @Override
    public String toString() {
        return "%s  %s: %s%s".formatted(verdict, subject, rule, detail.isEmpty() ? "" : "\n      " + detail);
    }
}
