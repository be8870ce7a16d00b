package io.kerf.node;

import static java.net.HttpURLConnection.HTTP_OK;
import static java.net.HttpURLConnection.HTTP_UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.kerf.node.time.Loop;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.function.Supplier;

/** {@code /healthz} and {@code /readyz}. Neither depends on a GPU: a restart would not cure one. */
public final class ProbeServer implements AutoCloseable {
    private final HttpServer server;

    public ProbeServer(
            InetSocketAddress address, Supplier<Optional<String>> whyNotLive, Supplier<Optional<String>> whyNotReady)
            throws IOException {
        server = HttpServer.create(address, 0);
        server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        server.createContext(
                "/healthz", exchange -> answer(exchange, Loop.whyStalled().or(whyNotLive)));
        server.createContext("/readyz", exchange -> answer(exchange, whyNotReady.get()));
        server.start();
    }

    public int port() {
        return server.getAddress().getPort();
    }

    private static void answer(HttpExchange exchange, Optional<String> fault) throws IOException {
        try (exchange) {
            byte[] body = (fault.orElse("ok") + "\n").getBytes(UTF_8);
            exchange.sendResponseHeaders(fault.isEmpty() ? HTTP_OK : HTTP_UNAVAILABLE, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
