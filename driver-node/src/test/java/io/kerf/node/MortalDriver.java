package io.kerf.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.adapter.nvidia.NvidiaAdapter;
import io.kerf.adapter.nvidia.mps.MpsDaemons;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.state.Owner;
import io.kerf.node.cluster.LocalPlugins;
import io.kerf.node.cluster.NodeWatch;
import io.kerf.node.cluster.PodWatch;
import io.kerf.node.dra.ClaimHandler;
import io.kerf.node.dra.ResourceClaimReader;
import io.kerf.node.kubelet.KubeletPods;
import io.kerf.node.kubelet.wire.Claim;
import io.kerf.node.prepare.ClaimException;
import io.kerf.node.prepare.ClaimReconciler;
import io.kerf.node.prepare.MpsPause;
import io.kerf.node.state.GpuBlocks;
import io.kerf.node.state.NodeSettings;
import io.kerf.node.state.NodeState;
import io.kerf.node.state.OperationTimer;
import io.kerf.node.state.OperationTimer.Operation;
import io.kerf.node.time.Clock;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * The part of kerf-node that serves claims, without the loops that would make calls at times of their own. Each call to
 * the adapter and each change to a file is a step. Once it is dead it takes no further step, so it can undo nothing.
 */
final class MortalDriver implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(40);

    /** Those since the last {@link #dieBefore}. */
    final List<String> steps = new CopyOnWriteArrayList<>();

    /** Fails every write to the state disk, as ENOSPC does. */
    volatile boolean diskIsFull;

    /** Makes the adapter's first failure the moment of death. */
    volatile boolean diesWithAdapter;

    private final WithSharedGpus bench;
    private final WatchedDisk disk = new WatchedDisk(this::change);
    private final NodeWatch node;
    private volatile int lastStep = Integer.MAX_VALUE;
    private volatile boolean dead;
    private Adapter adapter;
    private NodeState state;
    private ClaimHandler claims;
    private ClaimReconciler recovery;

    MortalDriver(WithSharedGpus bench) {
        this.bench = bench;
        node = new NodeWatch(
                bench.cluster.client,
                FakeCluster.NODE,
                new PodWatch(bench.cluster.client, FakeCluster.NODE, List::of),
                _ -> LocalPlugins.NONE);
        node.start(() -> {});
        start();
    }

    private void start() {
        adapter = new NvidiaAdapter(bench.paths(), new MpsDaemons(disk.watch(bench.mpsDirectory), bench.mounts));
        TestNode files = bench.node;
        var settings = new NodeSettings(
                FakeCluster.NODE,
                "",
                disk.watch(files.sys),
                files.proc,
                files.records.resolveSibling("dev"),
                files.bootId,
                files.pods,
                disk.watch(files.kubeletDirectory),
                disk.watch(files.cdi),
                Duration.ZERO,
                TIMEOUT,
                TIMEOUT,
                Clock.SYSTEM,
                List.of());
        try {
            state = new NodeState(
                    settings.state(), settings.cdiDirectory(), settings.bootId(), GpuBlocks.NONE, _ -> {});
            assertThat(state.tryActivate()).isTrue();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        NodeCore core = NodeCore.of(
                settings,
                state,
                List.of(mortal(adapter)),
                node::isUnderMaintenance,
                Optional::empty,
                node::has,
                MpsPause.NONE);
        var reader = new ResourceClaimReader(
                bench.cluster.client, FakeCluster.NODE, node.pods(), new KubeletPods(files.pods));
        claims = core.claims(reader, node, _ -> Optional.empty(), new OperationTimer() {
            @Override
            public <T, E extends Exception> T time(Operation operation, Work<T, E> work) throws E {
                return work.run();
            }
        });
        recovery = core.claimReconciler(settings, reader, node);
    }

    /** Replaces the driver by one that remembers nothing. */
    void restart() {
        adapter.disconnect();
        state.close();
        dead = false;
        diesWithAdapter = false;
        dieBefore(Integer.MAX_VALUE);
        start();
    }

    void dieBefore(int step) {
        steps.clear();
        lastStep = step;
    }

    boolean isDead() {
        return dead;
    }

    void prepare(Claim claim) throws ClaimException {
        claims.prepare(new Owner.Claim(claim.getNamespace(), claim.getName(), claim.getUid()), Deadline.after(TIMEOUT));
    }

    void unprepare(Claim claim) throws ClaimException {
        claims.unprepare(
                new Owner.Claim(claim.getNamespace(), claim.getName(), claim.getUid()), Deadline.after(TIMEOUT));
    }

    void recover() throws IOException {
        recovery.run();
    }

    private void change(String operation, Path file) throws IOException {
        step(operation + " " + file.getFileName());
        if (diskIsFull && operation.equals("write") && file.startsWith(bench.node.kubeletDirectory)) {
            throw new IOException("No space left on device");
        }
    }

    private void step(String name) {
        if (dead || steps.size() >= lastStep) {
            dead = true;
            throw new Killed();
        }
        steps.add(name);
    }

    private Adapter mortal(Adapter real) {
        return (Adapter) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Adapter.class}, (_, method, arguments) -> {
                    if (method.getName().equals("vendor")) {
                        return real.vendor();
                    }
                    step(method.getName());
                    try {
                        return method.invoke(real, arguments);
                    } catch (InvocationTargetException e) {
                        if (diesWithAdapter) {
                            dead = true;
                        }
                        throw e.getCause();
                    }
                });
    }

    @Override
    public void close() {
        adapter.disconnect();
        state.close();
        node.close();
    }

    static final class Killed extends RuntimeException {}
}
