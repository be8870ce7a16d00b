package io.kerf.node.cluster;

import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.kerf.node.time.Deadline;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A local copy of some objects. It keeps trying while the API server is away, also at the start. A kind that the server
 * does not have counts as one with no objects, until it appears.
 */
public final class Watch<T extends HasMetadata> implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Watch.class);

    private final SharedIndexInformer<T> informer;
    private final CountDownLatch synced = new CountDownLatch(1);
    private volatile String lastFailure = "";
    private volatile boolean notFound;
    private volatile Runnable onFirstAnswer = () -> {};

    public Watch(SharedIndexInformer<T> informer) {
        this.informer = informer;
        informer.exceptionHandler((_, failure) -> {
            if (isNotFound(failure)) {
                notFound = true;
                answered();
            } else if (!lastFailure.equals(failure.toString())) {
                LOG.warn(
                        "cannot watch {} objects, and will keep trying: {}",
                        informer.getApiTypeClass().getSimpleName(),
                        failure.toString());
            }
            lastFailure = failure.toString();
            return true;
        });
    }

    private static boolean isNotFound(@Nullable Throwable failure) {
        return failure instanceof KubernetesClientException refusal
                ? refusal.getCode() == HTTP_NOT_FOUND || isNotFound(refusal.getCause())
                : failure != null && isNotFound(failure.getCause());
    }

    private void answered() {
        if (!isSynced()) {
            synced.countDown();
            onFirstAnswer.run();
        }
    }

    /** Calls back after the first list, and when an object comes, goes or is relabelled, but for no other change. */
    public void start(Runnable onChange) {
        start(onChange, ObjectMeta::getLabels);
    }

    public void startOnAnyChange(Runnable onChange) {
        start(onChange, ObjectMeta::getResourceVersion);
    }

    /** The handler is first told of the objects that are there. */
    public void addHandler(ResourceEventHandler<T> handler) {
        informer.addEventHandler(handler);
    }

    /** The listener is first told of the objects that are there. */
    public void onAdd(Consumer<T> listener) {
        addHandler(new ResourceEventHandler<T>() {
            @Override
            public void onAdd(T object) {
                listener.accept(object);
            }

            @Override
            public void onUpdate(T before, T after) {}

            @Override
            public void onDelete(T object, boolean finalStateUnknown) {}
        });
    }

    /** Also calls back at every change of an object. */
    public void onAnyChange(Runnable onChange) {
        listen(onChange, ObjectMeta::getResourceVersion);
    }

    private void start(Runnable onChange, Function<ObjectMeta, Object> aspect) {
        onFirstAnswer = onChange;
        listen(onChange, aspect);
        var _ = informer.start().thenRun(() -> {
            notFound = false;
            answered();
        });
    }

    private void listen(Runnable onChange, Function<ObjectMeta, Object> aspect) {
        informer.addEventHandler(new ResourceEventHandler<T>() {
            @Override
            public void onAdd(T object) {
                onChange.run();
            }

            @Override
            public void onUpdate(T before, T after) {
                if (!aspect.apply(before.getMetadata()).equals(aspect.apply(after.getMetadata()))) {
                    onChange.run();
                }
            }

            @Override
            public void onDelete(T object, boolean finalStateUnknown) {
                onChange.run();
            }
        });
    }

    /** Whether the API server has answered, and has this kind. */
    public boolean isServed() {
        if (informer.isWatching()) {
            notFound = false;
        }
        return isSynced() && !notFound;
    }

    public boolean isSynced() {
        return synced.getCount() == 0;
    }

    /** False if the first list has not come by the deadline. */
    public boolean awaitSync(Deadline deadline) {
        try {
            return synced.await(deadline.remainingNanos(), NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    public List<T> list() {
        return informer.getStore().list();
    }

    public Optional<T> get(String name) {
        return Optional.ofNullable(informer.getStore().getByKey(name));
    }

    @Override
    public void close() {
        informer.close();
    }
}
