package io.kerf.node.cluster;

import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.informers.ExceptionHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.lang.reflect.Proxy;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class WatchTest {
    private ExceptionHandler handler;
    private boolean watching = true;

    @Test
    void aKindThatWasNotFoundForAMomentIsServedAgain() {
        Watch<Node> watch = new Watch<>(informer());
        watch.start(() -> {});
        assertThat(watch.isServed()).isTrue();

        watching = false;
        handler.retryAfterException(true, new KubernetesClientException("not found", HTTP_NOT_FOUND, null));
        assertThat(watch.isServed()).isFalse();

        watching = true;
        assertThat(watch.isServed()).isTrue();
    }

    /** The mock API server cannot break a watch that is open. */
    @SuppressWarnings("unchecked")
    private SharedIndexInformer<Node> informer() {
        return (SharedIndexInformer<Node>) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {SharedIndexInformer.class},
                (self, method, arguments) -> switch (method.getName()) {
                    case "exceptionHandler" -> {
                        handler = (ExceptionHandler) arguments[0];
                        yield self;
                    }
                    case "start" -> CompletableFuture.completedFuture(null);
                    case "isWatching" -> watching;
                    default -> self;
                });
    }
}
