package io.kerf.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.config.SharingConfig;
import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.node.kubelet.wire.Claim;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** The agent loses its adapter after each call in turn, so that it can undo nothing, and a new agent takes over. */
class SharingCrashIT extends WithSharedGpus {
    /** The inventory makes these at times of its own. */
    private static final Set<String> UNCOUNTED = Set.of("vendor", "labels", "inspect", "poll", "disconnect");

    @ParameterizedTest
    @CsvSource({MPS + ", true", MPS + ", false", TS + ", true", "mig-0000-18-00-0-1g10gb-at6-mps, false"})
    void afterACrashAtAnyStepTheGpuEndsAsItWasFound(String device, boolean retried) throws IOException {
        start("--gpus", "h100:1");
        // Cutting a partition resets the GPU, and these settings with it.
        if (device.startsWith(TestNode.WHOLE)) {
            machine.smi("-c", "PROHIBITED");
            machine.smi("compute-policy", "--set-timeslice", "1");
        }
        JsonNode found = machine.firstGpu();
        Claim claim = device.equals(TS)
                ? share("claim", TS, 30, Allocated.config("FromClaim", new SharingConfig.TimeSlicing(Interval.LONG)))
                : share("claim", device, 30);
        int steps = 0;
        boolean crashed = true;
        while (crashed) {
            AtomicInteger callsLeft = new AtomicInteger(++steps);
            node.stop();
            node.start(dyingAfter(callsLeft));
            if (kubelet.tryPrepare(claim).isEmpty()) {
                kubelet.tryUnprepare(claim);
            }
            crashed = callsLeft.get() <= 0;

            node.stop();
            node.start(adapter);
            if (retried) {
                kubelet.prepare(claim);
            }
            kubelet.unprepare(claim);
            assertNothingRemains();
            assertThat(machine.firstGpu()).as("after step %d", steps).isEqualTo(found);
        }
        assertThat(steps).isGreaterThan(5);
    }

    private Adapter dyingAfter(AtomicInteger callsLeft) {
        return (Adapter) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Adapter.class}, (_, method, arguments) -> {
                    boolean counted = !UNCOUNTED.contains(method.getName());
                    if (counted && callsLeft.getAndDecrement() <= 0) {
                        throw new IllegalStateException("crashed");
                    }
                    Object result;
                    try {
                        result = method.invoke(adapter, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                    if (counted && callsLeft.get() == 0) {
                        throw new IllegalStateException("crashed");
                    }
                    return result;
                });
    }
}
