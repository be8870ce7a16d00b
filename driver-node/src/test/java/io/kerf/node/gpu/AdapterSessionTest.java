package io.kerf.node.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.device.PciAddress;
import io.kerf.node.FakeAdapter;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class AdapterSessionTest {
    private static final PciAddress LEAVING = PciAddress.parse("0000:18:00.0");
    private static final PciAddress SICK = PciAddress.parse("0000:2a:00.0");
    private static final PciAddress HEALTHY = PciAddress.parse("0000:3b:00.0");

    private final AtomicInteger disconnects = new AtomicInteger();
    private volatile CompletableFuture<Boolean> answer = CompletableFuture.completedFuture(true);

    @Test
    void aGpuThatHangsJustBeforeAnUnbindBlocksNoOtherAndKeepsTheDriverOpen() throws Exception {
        AdapterSession session = new AdapterSession(adapter());
        session.newFaults(SICK);
        answer = new CompletableFuture<>();

        assertThatThrownBy(() -> session.paused(LEAVING, () -> {})).hasMessageContaining("has not returned");
        assertThat(session.newFaults(HEALTHY)).isEmpty();
        assertThat(session.dropIfIdle()).isFalse();
        assertThat(disconnects).hasValue(0);

        answer.complete(true);
        await().until(session::dropIfIdle);
        assertThat(disconnects).hasValue(1);
    }

    @Test
    void anAdapterThatThrowsWhileItIsPolledFailsTheUnbind() throws Exception {
        AdapterSession session = new AdapterSession(adapter());
        session.newFaults(SICK);
        answer = CompletableFuture.failedFuture(new IllegalStateException("a bug"));

        assertThatThrownBy(() -> session.paused(LEAVING, () -> {})).hasMessageContaining("a bug");
        assertThat(disconnects).hasValue(0);
    }

    private Adapter adapter() {
        return (Adapter) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Adapter.class},
                (_, method, arguments) -> switch (method.getName()) {
                    case "vendor" -> FakeAdapter.VENDOR;
                    case "disconnect" -> disconnects.incrementAndGet();
                    default -> {
                        if (arguments[0].equals(SICK)) {
                            answer.join();
                        }
                        yield List.of();
                    }
                });
    }
}
