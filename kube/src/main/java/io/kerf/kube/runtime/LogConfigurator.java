package io.kerf.kube.runtime;

import ch.qos.logback.classic.ClassicConstants;
import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.IThrowableProxy;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.LayoutBase;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import ch.qos.logback.core.spi.ContextAwareBase;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/**
 * Sets up the log of kerf-node and of the controller. Logback finds it as a service. A logback.xml would load an XML parser and
 * 400 more of Logback's classes, which would stay in memory on every node.
 */
@PerformsIo
public final class LogConfigurator extends ContextAwareBase implements Configurator {
    @Override
    public ExecutionStatus configure(LoggerContext loggers) {
        if (System.getProperty(ClassicConstants.CONFIG_FILE_PROPERTY) != null) {
            return ExecutionStatus.INVOKE_NEXT_IF_ANY;
        }
        var encoder = new LayoutWrappingEncoder<ILoggingEvent>();
        encoder.setLayout(new LineLayout());
        var console = new ConsoleAppender<ILoggingEvent>();
        console.setContext(loggers);
        console.setEncoder(encoder);
        console.start();

        Logger root = loggers.getLogger(Logger.ROOT_LOGGER_NAME);
        root.addAppender(console);
        root.setLevel(Level.WARN);
        loggers.getLogger("io.kerf")
                .setLevel(Level.toLevel(System.getProperty("LOG_LEVEL", System.getenv("LOG_LEVEL")), Level.INFO));
        // It warns of every alpha API version in use, Kerf's own too.
        loggers.getLogger("io.fabric8.kubernetes.client.dsl.internal.VersionUsageUtils")
                .setLevel(Level.ERROR);
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }

    /** Leaves only the errors of a library's class in the log. */
    public static void hideWarningsOf(Class<?> type) {
        ((Logger) LoggerFactory.getLogger(type)).setLevel(Level.ERROR);
    }

    static final class LineLayout extends LayoutBase<ILoggingEvent> {
        private static final DateTimeFormatter TIME =
                DateTimeFormatter.ofPattern("yyyy-MM-dd'T'HH:mm:ss.SSS'Z'").withZone(ZoneOffset.UTC);

        /** Messages quote what tenants wrote, which must not be able to start a line of its own. So a failure, which has several, is indented. */
        private static final Pattern CONTROL = Pattern.compile("\\p{Cntrl}");

        @Override
        public String doLayout(ILoggingEvent event) {
            String logger = event.getLoggerName();
            IThrowableProxy failure = event.getThrowableProxy();
            return "%s %-5s %s: %s\n%s"
                    .formatted(
                            TIME.format(event.getInstant()),
                            event.getLevel(),
                            logger.substring(logger.lastIndexOf('.') + 1),
                            CONTROL.matcher(String.valueOf(event.getFormattedMessage()))
                                    .replaceAll(" "),
                            failure == null
                                    ? ""
                                    : ThrowableProxyUtil.asString(failure).indent(1));
        }
    }
}
