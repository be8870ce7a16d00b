package io.kerf.node;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.Vendor;
import io.kerf.node.cluster.ThisNode;
import io.kerf.node.hardware.Cards;
import io.kerf.node.hardware.Exclusions;
import io.kerf.node.hardware.ModeSwitches;
import io.kerf.node.hardware.PciBus;
import io.kerf.node.hardware.Samples;
import io.kerf.node.hardware.Vendors;
import io.kerf.node.health.Examiner;
import io.kerf.node.health.Gate;
import io.kerf.node.health.HealthBoard;
import io.kerf.node.inventory.Inventory;
import io.kerf.node.inventory.Surveyor;
import io.kerf.node.layout.GpuAccess;
import io.kerf.node.layout.LayoutBlocks;
import io.kerf.node.pods.Assignments;
import io.kerf.node.prepare.ClaimSpecs;
import io.kerf.node.prepare.MpsPause;
import io.kerf.node.prepare.Preparer;
import io.kerf.node.prepare.Releaser;
import io.kerf.node.prepare.StoredClaims;
import io.kerf.node.prepare.Turns;
import io.kerf.node.records.ClaimRecords;
import io.kerf.node.recovery.KubeletPods;
import io.kerf.node.recovery.Looks;
import io.kerf.node.recovery.Recovery;
import io.kerf.node.recovery.Remedies;
import io.kerf.node.vfio.Passthrough;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** The GPUs and the claims' files, and the parts that work on them. None of it talks to the cluster or has a loop. */
final class Machinery implements AutoCloseable {
    final PciBus bus;
    final Exclusions exclusions;
    final Vendors vendors;
    final Cards cards;
    final ClaimRecords records;
    final Releaser releaser;
    final Preparer preparer;
    final Turns turns;

    private final Settings settings;
    private final ModeSwitches modes;
    private final Examiner examiner;
    private final Passthrough passthrough;
    private final LayoutBlocks withdrawals;
    final ClaimSpecs specs;

    /** @param onUnreadable told once of each record that cannot be read */
    Machinery(
            Settings settings,
            List<Adapter> adapters,
            LayoutBlocks withdrawals,
            MpsPause pause,
            Predicate<Vendor> underMaintenance,
            Supplier<Optional<String>> whyCdiIsIgnored,
            Consumer<String> onUnreadable) {
        Path state = settings.state();
        this.settings = settings;
        this.withdrawals = withdrawals;
        bus = new PciBus(
                settings.sys(),
                adapters.stream().map(adapter -> adapter.vendor().pciId()).toList());
        vendors = new Vendors(adapters, bus);
        cards = new Cards(vendors, underMaintenance, state.resolve("locks"), settings.callTimeout());
        exclusions = new Exclusions(settings.excluded());
        examiner = new Examiner(state.resolve("health"), settings.bootId(), InstantSource.system());
        passthrough = new Passthrough(settings.sys(), settings.proc());
        modes = new ModeSwitches(
                state.resolve("busy"),
                passthrough::holdersOf,
                settings.period().multipliedBy(3),
                InstantSource.system());
        records = new ClaimRecords(state.resolve("claims"), settings.cdiDirectory(), settings.bootId(), onUnreadable);
        specs = new ClaimSpecs(settings.cdiDirectory(), state.resolve("metadata"), settings.dev());
        releaser = new Releaser(cards, bus, modes, records, specs, passthrough);
        Gate gate = new Gate(exclusions, examiner, withdrawals, whyCdiIsIgnored);
        preparer = new Preparer(cards, modes, records, specs, releaser, passthrough, gate, pause);
        turns = new Turns(state.resolve("turns.lock"));
    }

    Surveyor surveyor(HealthBoard board, Samples samples, boolean expectsPassthrough) {
        return new Surveyor(
                cards,
                modes,
                records,
                exclusions,
                examiner,
                board,
                passthrough,
                withdrawals,
                samples,
                expectsPassthrough,
                settings.claimTimeout());
    }

    Recovery recovery(ThisNode node, StoredClaims stored, Inventory inventory) {
        Remedies remedies = new Remedies(records, specs, preparer, releaser, turns, settings.claimTimeout());
        Looks looks = new Looks(cards, bus, exclusions, passthrough, inventory::lastSeen, settings.claimTimeout());
        return new Recovery(node, vendors, stored, new KubeletPods(settings.pods()), looks, records, specs, remedies);
    }

    GpuAccess forLayouts(Assignments kubelet, Inventory inventory) {
        return new GpuAccess(cards, bus, exclusions, passthrough, modes, records, kubelet, inventory::review);
    }

    @Override
    public void close() {
        turns.close();
    }
}
