package io.kerf.mockapi;

import io.fabric8.mockwebserver.http.RecordedRequest;
import io.fabric8.mockwebserver.http.Response;
import io.fabric8.mockwebserver.http.WebSocket;
import io.fabric8.mockwebserver.http.WebSocketListener;
import java.util.concurrent.CompletableFuture;

/**
 * Lets a watch close while an event is on its way. In fabric8 8.0.0 the server's only thread then waits for the watch's
 * sender, which waits for that thread to write the event, and no request is answered for 30 seconds.
 */
final class QueuedWatch extends WebSocketListener {
    private final WebSocketListener watch;

    QueuedWatch(WebSocketListener watch) {
        this.watch = watch;
    }

    @Override
    public void onOpen(WebSocket socket, Response response) {
        watch.onOpen(new Outbox(socket), response);
    }

    @Override
    public void onClosing(WebSocket socket, int code, String reason) {
        watch.onClosing(socket, code, reason);
    }

    @Override
    public void onClosed(WebSocket socket, int code, String reason) {
        watch.onClosed(socket, code, reason);
    }

    @Override
    public void onFailure(WebSocket socket, Throwable failure, Response response) {
        watch.onFailure(socket, failure, response);
    }

    /** Sends in order, and keeps no caller waiting. */
    private static final class Outbox implements WebSocket {
        private final WebSocket socket;
        private CompletableFuture<Void> last = CompletableFuture.completedFuture(null);

        Outbox(WebSocket socket) {
            this.socket = socket;
        }

        @Override
        public RecordedRequest request() {
            return socket.request();
        }

        @Override
        public boolean send(String text) {
            return queue(() -> socket.send(text));
        }

        @Override
        public boolean send(byte[] bytes) {
            return queue(() -> socket.send(bytes));
        }

        @Override
        public boolean close(int code, String reason) {
            return queue(() -> socket.close(code, reason));
        }

        private synchronized boolean queue(Runnable write) {
            last = last.thenRunAsync(write, Thread::startVirtualThread);
            return true;
        }
    }
}
