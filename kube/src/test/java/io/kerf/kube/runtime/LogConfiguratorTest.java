package io.kerf.kube.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.LoggingEvent;
import java.io.IOException;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

class LogConfiguratorTest {
    @Test
    void logbackFindsItAndShowsOnlyTheWarningsOfLibraries() {
        assertThat(LoggerFactory.getLogger("io.fabric8.Any").isInfoEnabled()).isFalse();
        assertThat(LoggerFactory.getLogger("io.fabric8.Any").isWarnEnabled()).isTrue();
    }

    @Test
    void anEntryHasTheTimeTheLevelAndTheClass() {
        assertThat(line(null, "claim {} is prepared", "a"))
                .isEqualTo("2026-01-02T03:04:05.000Z INFO  DraService: claim a is prepared\n");
    }

    @Test
    void whatATenantWroteCannotStartALine() {
        assertThat(line(null, "claim {}", "a\r\nERROR b"))
                .endsWith("claim a  ERROR b\n")
                .hasLineCount(1);
        assertThat(line(new IOException("a\rERROR b\nERROR c"), "failed").lines())
                .noneMatch(line -> line.startsWith("ERROR"));
    }

    @Test
    void aFailureFollowsWithItsStackAndCause() {
        assertThat(line(new IllegalStateException("outer", new IOException("inner")), "failed"))
                .contains("failed\n java.lang.IllegalStateException: outer\n \tat ")
                .contains("Caused by: java.io.IOException: inner")
                .endsWith("\n");
    }

    private static String line(Throwable failure, String message, Object... arguments) {
        var logger = new LoggerContext().getLogger("io.kerf.node.dra.DraService");
        var event = new LoggingEvent("", logger, Level.INFO, message, failure, arguments);
        event.setInstant(Instant.parse("2026-01-02T03:04:05Z"));
        return new LogConfigurator.LineLayout().doLayout(event);
    }
}
