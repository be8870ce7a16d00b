package io.kerf.node;

import io.kerf.adapter.nvidia.NvidiaAdapter;
import io.kerf.adapter.nvidia.mps.MpsDaemons;
import io.kerf.api.adapter.Adapter;
import io.kerf.node.cluster.Seniority;
import io.kerf.node.cluster.ThisNode;
import io.kerf.node.hardware.Cards;
import io.kerf.node.hardware.Exclusions;
import io.kerf.node.hardware.ModeSwitches;
import io.kerf.node.hardware.PciBus;
import io.kerf.node.hardware.Vendors;
import io.kerf.node.health.Examiner;
import io.kerf.node.health.Gate;
import io.kerf.node.kubelet.wire.Claim;
import io.kerf.node.layout.LayoutBlocks;
import io.kerf.node.prepare.ClaimException;
import io.kerf.node.prepare.ClaimSpecs;
import io.kerf.node.prepare.Claims;
import io.kerf.node.prepare.MpsPause;
import io.kerf.node.prepare.NodeClaims;
import io.kerf.node.prepare.Preparer;
import io.kerf.node.prepare.Releaser;
import io.kerf.node.prepare.StoredClaims;
import io.kerf.node.prepare.Turns;
import io.kerf.node.records.ClaimRecords;
import io.kerf.node.records.ClaimRef;
import io.kerf.node.recovery.KubeletPods;
import io.kerf.node.recovery.Looks;
import io.kerf.node.recovery.Recovery;
import io.kerf.node.recovery.Remedies;
import io.kerf.node.time.Deadline;
import io.kerf.node.vfio.Passthrough;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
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

    private final WithSharedCards bench;
    private final WatchedDisk disk = new WatchedDisk(this::change);
    private final ThisNode node;
    private volatile int lastStep = Integer.MAX_VALUE;
    private volatile boolean dead;
    private Adapter adapter;
    private Turns turns;
    private Claims claims;
    private Recovery recovery;

    MortalDriver(WithSharedCards bench) {
        this.bench = bench;
        node = new ThisNode(bench.cluster.client, FakeCluster.NODE, new Seniority(bench.root.resolve("unused")));
        node.start(() -> {});
        start();
    }

    private void start() {
        adapter = new NvidiaAdapter(bench.paths(), new MpsDaemons(disk.watch(bench.mpsDirectory), bench.mounts));
        Path state = disk.watch(bench.node.records.getParent());
        Path cdi = disk.watch(bench.node.cdi);
        PciBus bus = new PciBus(bench.node.sys, List.of(adapter.vendor().pciId()));
        Vendors vendors = new Vendors(List.of(mortal(adapter)), bus);
        Cards cards = new Cards(vendors, node::isUnderMaintenance, state.resolve("locks"), TIMEOUT);
        ModeSwitches modes =
                new ModeSwitches(state.resolve("busy"), _ -> List.of(), Duration.ZERO, InstantSource.system());
        ClaimRecords records = new ClaimRecords(state.resolve("claims"), cdi, bench.node.bootId, _ -> {});
        ClaimSpecs specs = new ClaimSpecs(cdi, state.resolve("metadata"), state.resolve("dev"));
        Passthrough passthrough = new Passthrough(disk.watch(bench.node.sys), bench.node.proc);
        Gate gate = new Gate(
                new Exclusions(List.of()),
                new Examiner(state.resolve("health"), bench.node.bootId, InstantSource.system()),
                LayoutBlocks.NONE);
        Releaser releaser = new Releaser(cards, bus, modes, records, specs, passthrough);
        Preparer preparer = new Preparer(cards, modes, records, specs, releaser, passthrough, gate, MpsPause.NONE);
        StoredClaims stored = new StoredClaims(bench.cluster.client, FakeCluster.NODE);
        turns = new Turns(state.resolve("turns.lock"));
        claims = new NodeClaims(stored, node, vendors, preparer, releaser, turns, _ -> {});
        Remedies remedies = new Remedies(records, specs, preparer, releaser, turns, TIMEOUT);
        recovery = new Recovery(
                node,
                vendors,
                stored,
                new KubeletPods(bench.node.pods),
                new Looks(cards, bus, new Exclusions(List.of()), passthrough, TIMEOUT),
                records,
                specs,
                remedies);
    }

    /** Replaces the driver by one that remembers nothing. */
    void restart() {
        adapter.disconnect();
        turns.close();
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
        claims.prepare(new ClaimRef(claim.getNamespace(), claim.getName(), claim.getUid()), Deadline.after(TIMEOUT));
    }

    void unprepare(Claim claim) throws ClaimException {
        claims.unprepare(new ClaimRef(claim.getNamespace(), claim.getName(), claim.getUid()), Deadline.after(TIMEOUT));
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
        turns.close();
        node.close();
    }

    static final class Killed extends RuntimeException {}
}
