package io.kerf.controller;

import static java.net.HttpURLConnection.HTTP_OK;
import static java.net.HttpURLConnection.HTTP_UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.kerf.kube.runtime.Informers;
import io.kerf.kube.runtime.WorkQueue;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * {@code /healthz} and {@code /readyz}. Each fails once the kubelet's probes have found the same watch down, or the same
 * run unfinished, for too long. An outage of the API server does not count: a restart would not cure it.
 */
final class ControllerProbes {
    private static final Logger LOG = LoggerFactory.getLogger(ControllerProbes.class);

    /** Longer than the client's longest pause between two attempts to watch. */
    static final Duration UNTIL_NOT_READY = Duration.ofMinutes(1);

    /** Longer than a request with all its retries, and than the first list of a large cluster. */
    static final Duration UNTIL_NOT_LIVE = Duration.ofMinutes(5);

    private final InstantSource clock;
    private final BooleanSupplier reachesApiServer;
    private final Map<String, Instant> watchesDown = new HashMap<>();
    private final Map<String, Instant> runsUnfinished = new HashMap<>();

    ControllerProbes(InstantSource clock, BooleanSupplier reachesApiServer) {
        this.clock = clock;
        this.reachesApiServer = reachesApiServer;
    }

    HttpServer serve(InetSocketAddress address) throws IOException {
        HttpServer server = HttpServer.create(address, 0);
        server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        server.createContext("/healthz", exchange -> answer(exchange, faults(UNTIL_NOT_LIVE)));
        // The webhooks judge by what the watches have brought.
        server.createContext("/readyz", exchange -> answer(exchange, faults(UNTIL_NOT_READY)));
        server.start();
        return server;
    }

    private synchronized List<String> faults(Duration forAWatch) {
        return Stream.concat(
                        lasting(Informers.allNotWatching(), watchesDown, forAWatch),
                        lasting(WorkQueue.allRunning(), runsUnfinished, UNTIL_NOT_LIVE))
                .toList();
    }

    private Stream<String> lasting(List<String> found, Map<String, Instant> since, Duration limit) {
        Instant now = clock.instant();
        since.keySet().retainAll(reachesApiServer.getAsBoolean() ? found : List.of());
        return found.stream()
                .filter(each ->
                        !since.computeIfAbsent(each, _ -> now).plus(limit).isAfter(now));
    }

    private static void answer(HttpExchange exchange, List<String> faults) throws IOException {
        try (exchange) {
            // The kubelet shows only the status.
            faults.forEach(fault -> LOG.error("{} fails: {}", exchange.getRequestURI(), fault));
            byte[] body = ((faults.isEmpty() ? "ok" : String.join("\n", faults)) + "\n").getBytes(UTF_8);
            exchange.sendResponseHeaders(faults.isEmpty() ? HTTP_OK : HTTP_UNAVAILABLE, body.length);
            exchange.getResponseBody().write(body);
        }
    }
}
