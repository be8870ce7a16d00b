package io.kerf.node.layout;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import io.kerf.node.checkpoint.CheckpointSnapshot;
import io.kerf.node.layout.LayoutCheckpoint.Change;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes a change from the withdrawal of its GPUs to its end, or back. Each call goes as far as it can for now. */
final class LayoutApplier {
    private static final Duration POLL = Duration.ofMillis(250);

    private final LayoutSettings settings;
    private final LayoutCheckpointStore store;
    private final GpuAccess access;
    private final MigConfigurer configurer;
    private final LayoutStatusWriter labels;
    private final Function<List<Vendor>, Optional<String>> earlierPlugin;

    private @Nullable Change rebootRequested;

    LayoutApplier(
            LayoutSettings settings,
            LayoutCheckpointStore store,
            GpuAccess access,
            LayoutStatusWriter labels,
            Function<List<Vendor>, Optional<String>> earlierPlugin) {
        this.settings = settings;
        this.store = store;
        this.access = access;
        this.configurer = new MigConfigurer(access);
        this.labels = labels;
        this.earlierPlugin = earlierPlugin;
    }

    /** Withdraws the GPUs, which has the controller evict their pods, and goes on if they are vacant. */
    void drain(LayoutCheckpoint earlier, LayoutPlan.Ready plan) throws IOException, AdapterException {
        ResolvedLayout layout = plan.layout();
        long now = Instant.now().getEpochSecond();
        long since = earlier.change() != null && earlier.change().layout().isEquivalentTo(layout)
                ? earlier.change().since()
                : now;
        var change = new Change(
                layout, plan.changing().stream().map(LayoutTarget::address).toList(), since, Map.of(), "");
        labels.report(LayoutStatus.pending(
                layout.name(),
                "emptying and cutting "
                        + plan.changing().stream().map(LayoutTarget::toString).collect(joining(", "))));
        LayoutCheckpoint checkpoint = save(earlier, earlier.with(change));

        Set<String> assigned;
        try {
            assigned = configurer.assignedByPlugins();
        } catch (IOException e) {
            failIfOverdue(
                    checkpoint, "it is not known which GPUs are in use, so no GPU was changed; " + e.getMessage());
            return;
        }
        Optional<String> objection = earlierPlugin.apply(List.of(settings.vendor()));
        if (objection.isPresent()) {
            failIfOverdue(
                    checkpoint, "it is not known which GPUs are in use, so no GPU was changed; " + objection.get());
            return;
        }
        Map<PciAddress, MigConfig> before = new HashMap<>();
        for (PciAddress gpu : change.gpus()) {
            configurer.configIfIdle(gpu, assigned).ifPresent(config -> before.put(gpu, config));
        }
        if (before.size() == change.gpus().size()) {
            proceed(save(checkpoint, checkpoint.with(change.begun(before))));
        } else {
            failIfOverdue(
                    checkpoint,
                    inUse(plan)
                            + " still in use, so no GPU was changed; a PodDisruptionBudget may forbid the eviction");
        }
    }

    private void failIfOverdue(LayoutCheckpoint checkpoint, String obstacle) throws IOException {
        Change change = requireNonNull(checkpoint.change());
        long seconds = settings.drainTimeout().toSeconds();
        if (Instant.now().getEpochSecond() - change.since() >= seconds) {
            String cause = "after %d s, %s".formatted(seconds, obstacle);
            save(checkpoint, checkpoint.with(null).failed(change.layout(), cause));
            labels.report(LayoutStatus.failed(change.layout().name(), cause));
        }
    }

    private static String inUse(LayoutPlan.Ready plan) {
        return plan.changing().stream()
                .flatMap(target -> target.state() instanceof LayoutTarget.Inspected inspected
                        ? inspected.consumers().stream()
                        : Stream.empty())
                .distinct()
                .limit(10)
                .reduce((some, more) -> some + ", " + more)
                .map("the devices of %s are"::formatted)
                .orElse("a device that the kubelet has assigned is");
    }

    /** False if no drain is under way. Otherwise returns at the deadline, or as soon as the GPUs are vacant. */
    boolean awaitIdle(Deadline deadline) throws IOException, InterruptedException {
        Change change = store.read().change();
        if (change == null || change.hasBegun()) {
            return false;
        }
        do {
            Thread.sleep(POLL);
        } while (!deadline.hasPassed() && isHeld(change, access.state().checkpoints()));
        return true;
    }

    private static boolean isHeld(Change change, CheckpointSnapshot checkpoints) {
        return change.gpus().stream()
                .anyMatch(gpu -> !checkpoints.devicesOn(gpu).isEmpty());
    }

    /** For a change that has begun, in this process or in one that died. */
    void proceed(LayoutCheckpoint checkpoint) throws IOException {
        Change change = requireNonNull(checkpoint.change());
        String name = change.layout().name();
        if (checkpoint.failure() != null) {
            restore(checkpoint);
            return;
        }
        try {
            if (!change.rebootFrom().isEmpty() && change.rebootFrom().equals(boot())) {
                reboot(change);
            } else if (apply(change)) {
                save(checkpoint, checkpoint.succeeded(change.layout()));
                labels.report(LayoutStatus.success(name));
            } else {
                proceed(save(checkpoint, checkpoint.with(change.awaitingEndOf(boot()))));
            }
        } catch (AdapterException e) {
            if (e.reason() == Reason.DRIVER_UNAVAILABLE) {
                labels.report(LayoutStatus.pending(name, String.valueOf(e.getMessage())));
            } else {
                boolean rebooted =
                        !change.rebootFrom().isEmpty() && !change.rebootFrom().equals(boot());
                restore(save(
                        checkpoint,
                        checkpoint.failed(
                                change.layout(), (rebooted ? "even after a reboot, " : "") + e.getMessage())));
            }
        }
    }

    /** False if a GPU awaits a reboot. A change gets one, so that a GPU which will not switch causes no loop of them. */
    private boolean apply(Change change) throws AdapterException, IOException {
        boolean mayReboot = settings.reboot() != null && change.rebootFrom().isEmpty();
        boolean done = true;
        for (PciAddress gpu : change.gpus()) {
            done &= configurer.apply(gpu, change.layout().configOf(gpu).orElseThrow(), mayReboot);
        }
        return done;
    }

    private void reboot(Change change) throws AdapterException, IOException {
        labels.report(LayoutStatus.rebooting(change.layout().name()));
        if (change.equals(rebootRequested)) {
            return;
        }
        LayoutSettings.Reboot reboot = settings.reboot();
        if (reboot == null) {
            throw new AdapterException(Reason.FAILED, "it needs a reboot, which is no longer allowed");
        }
        for (PciAddress gpu : change.gpus()) {
            configurer.setModeAtBoot(
                    gpu, change.layout().configOf(gpu).orElseThrow().partitioned());
        }
        try {
            reboot.request();
        } catch (IOException e) {
            throw new AdapterException(Reason.FAILED, "cannot reboot the node: " + e.getMessage(), e);
        }
        rebootRequested = change;
    }

    /** A GPU that may yet be put back stays withdrawn, and is tried again. */
    private void restore(LayoutCheckpoint checkpoint) throws IOException {
        Change change = requireNonNull(checkpoint.change());
        LayoutCheckpoint.Failure failure = requireNonNull(checkpoint.failure());
        Map<PciAddress, AdapterException> failures = rollBack(change);
        List<PciAddress> left = failures.keySet().stream()
                .filter(gpu -> requireNonNull(failures.get(gpu)).reason() != Reason.UNSUPPORTED)
                .toList();
        String cause = failure.message() + "; " + outcome(failures);
        save(
                checkpoint,
                left.isEmpty()
                        ? checkpoint.with(null).failed(change.layout(), cause)
                        : checkpoint.with(change.on(left)));
        labels.report(LayoutStatus.failed(change.layout().name(), cause));
    }

    /** For a change that has begun and is no longer wanted. What cannot be put back at once is left to the next request. */
    LayoutCheckpoint abandon(LayoutCheckpoint checkpoint) throws IOException {
        Change change = requireNonNull(checkpoint.change());
        Map<PciAddress, AdapterException> failures = rollBack(change);
        labels.recordEvent(
                !failures.isEmpty(),
                "LayoutAbandoned",
                "the layout %s is no longer wanted; %s"
                        .formatted(change.layout().name(), outcome(failures)));
        return save(checkpoint, checkpoint.with(null));
    }

    private Map<PciAddress, AdapterException> rollBack(Change change) throws IOException {
        rebootRequested = null;
        Map<PciAddress, AdapterException> failures = new TreeMap<>();
        for (PciAddress gpu : change.gpus()) {
            try {
                if (!change.rebootFrom().isEmpty()) {
                    configurer.keepModeAtBoot(gpu);
                }
                configurer.apply(gpu, requireNonNull(change.before().get(gpu)), false);
            } catch (AdapterException e) {
                failures.put(gpu, e);
            }
        }
        return failures;
    }

    private static String outcome(Map<PciAddress, AdapterException> failures) {
        return failures.isEmpty()
                ? "the earlier layout is back"
                : failures.values().stream()
                        .map(AdapterException::getMessage)
                        .collect(joining("; ", "the earlier layout is not back: ", ""));
    }

    /** Saves, and has the GPUs reported anew whose withdrawal begins or ends by it. */
    LayoutCheckpoint save(LayoutCheckpoint earlier, LayoutCheckpoint checkpoint) throws IOException {
        store.save(checkpoint);
        if (!checkpoint.equals(earlier)) {
            access.state()
                    .refresh(Stream.of(earlier, checkpoint)
                            .flatMap(each -> Stream.ofNullable(each.change()))
                            .flatMap(change -> change.gpus().stream())
                            .toList());
        }
        return checkpoint;
    }

    private String boot() throws IOException {
        String boot = access.state().boot();
        if (boot.isEmpty()) {
            throw new IOException("the kernel does not tell the id of this boot");
        }
        return boot;
    }
}
