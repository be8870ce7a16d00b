package io.kerf.node.layout;

import static java.util.stream.Collectors.toMap;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.LayoutScheme;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciInfo;
import io.kerf.api.layout.Layout;
import io.kerf.node.cluster.ManagementState;
import io.kerf.node.cluster.NodeWatch;
import io.kerf.node.gpu.NodeHardware;
import io.kerf.node.kubelet.AssignmentLister;
import io.kerf.node.layout.LayoutPlanner.Definitions;
import io.kerf.node.layout.LayoutStatusWriter.Labels;
import io.kerf.node.state.NodeState;
import io.kerf.node.time.Deadline;
import io.kerf.node.time.Loop;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** For one vendor: compares the label, the checkpoint and the GPUs in every round, and takes the next step. */
public final class LayoutReconciler implements AutoCloseable {
    private final NodeWatch node;
    private final Vendor vendor;
    private final LayoutScheme scheme;
    private final GpuAccess access;
    private final Supplier<List<Layout>> groupLayouts;
    private final Supplier<Optional<Boolean>> hasDefault;
    private final Duration period;
    private final LayoutCheckpointStore store;
    private final LayoutStatusWriter labels;
    private final DefaultLayoutLabel defaultLabel;
    private final LayoutConfigMap custom;
    private final PresetsConfigMap presets;
    private final LayoutTargetReader targets;
    private final LayoutPlanner planner;
    private final MigConfigurer configurer;
    private final LayoutApplier applier;
    private final Loop loop;
    private final String stateLabel;

    /** Only the primary vendor has a default label, and layouts from the node's group. */
    private final boolean primary;

    private @Nullable String fileFault;
    private boolean sawLabel;

    /**
     * The machine as layouts need it.
     *
     * @param earlierPlugin why any GPU of these vendors might be in use by a pod of an earlier device plugin
     */
    public record Machine(
            NodeWatch node,
            NodeHardware hardware,
            NodeState state,
            LayoutBlocks blocks,
            AssignmentLister kubelet,
            Function<List<Vendor>, Optional<String>> earlierPlugin) {}

    /**
     * @param groupLayouts the layouts of the node's group, which come after the administrator's file and before the presets
     * @param hasDefault whether the node is to show the {@link DefaultLayoutLabel} if it has no request; empty if not known
     */
    public LayoutReconciler(
            KubernetesClient client,
            LayoutSettings settings,
            Machine machine,
            Supplier<List<Layout>> groupLayouts,
            Supplier<Optional<Boolean>> hasDefault,
            Duration period) {
        this.node = machine.node();
        this.vendor = settings.vendor();
        this.scheme = settings.scheme();
        this.access = new GpuAccess(machine.hardware(), machine.state(), machine.kubelet());
        this.groupLayouts = groupLayouts;
        this.hasDefault = hasDefault;
        this.period = period;
        this.stateLabel = settings.labels().state();
        this.primary = settings.labels().isPrimary();
        store = machine.blocks().store(vendor);
        labels = new LayoutStatusWriter(client, node, settings.labels());
        defaultLabel = new DefaultLayoutLabel(client);
        custom = new LayoutConfigMap(client, settings, this::review);
        presets = new PresetsConfigMap(client, settings);
        targets = new LayoutTargetReader(vendor, scheme, access);
        planner = new LayoutPlanner(stateLabel, settings.reboot() != null);
        configurer = new MigConfigurer(access);
        applier = new LayoutApplier(settings, store, access, labels, machine.earlierPlugin());
        loop = new Loop("keep the layout of %s's GPUs".formatted(vendor.name()), period, this::reconcile);
    }

    public void start() {
        loop.start();
    }

    /** Has the labels looked at soon. */
    public void review() {
        loop.nudge();
    }

    private void reconcile() throws IOException, AdapterException, InterruptedException {
        Optional<OwnerReference> owner = node.asOwner();
        ObjectMeta shown = node.get().map(Node::getMetadata).orElse(null);
        if (owner.isEmpty() || shown == null) {
            return;
        }
        List<PciInfo> gpus = targets.onBus();
        if (gpus.isEmpty()) {
            removeDefaultLabel(shown);
            return;
        }
        String request = DefaultLayoutLabel.request(shown, scheme.requestLabel());
        if (primary && !request.isEmpty() && !defaultLabel.unmark(shown)) {
            return;
        }
        switch (node.management(vendor)) {
            case ManagementState.Managed() -> {
                follow(take(request));
                if (request.isEmpty()) {
                    updateDefaultLabel(shown);
                }
                if (applier.awaitIdle(Deadline.after(period))) {
                    loop.nudge();
                } else {
                    presets.publish(owner.get(), targets.models(gpus));
                }
            }
            case ManagementState.Maintenance maintenance -> {
                take(request);
                if (request.isEmpty()) {
                    removeDefaultLabel(shown);
                } else if (!request.equals(labels.current().layout())) {
                    labels.report(LayoutStatus.pending(request, maintenance.message()));
                }
            }
            case ManagementState.OtherDriver _ -> removeDefaultLabel(shown);
            case ManagementState.Unknown _ -> {}
        }
    }

    private void removeDefaultLabel(ObjectMeta shown) {
        if (primary) {
            defaultLabel.remove(shown);
        }
    }

    private void updateDefaultLabel(ObjectMeta shown) throws AdapterException {
        if (!primary) {
            labels.clear();
        } else if (hasDefault.get().orElse(DefaultLayoutLabel.isSet(shown))) {
            Layout whole = scheme.presets(node.name(), Map.of()).layouts().getFirst();
            defaultLabel.set(shown, scheme.requestLabel(), whole.name());
        } else {
            defaultLabel.clear(shown, scheme.requestLabel());
        }
    }

    /**
     * A new name is an administrator's request, and so is the removal of the answer. A label that was answered before
     * there was a checkpoint is not: the GPUs may have been cut by hand since.
     */
    private LayoutCheckpoint take(String request) throws IOException {
        LayoutCheckpoint checkpoint = store.read();
        Labels current = labels.current();
        boolean foundAtStart = !sawLabel && checkpoint.request().isEmpty() && !request.isEmpty();
        sawLabel = true;
        if (request.isEmpty() && !checkpoint.request().isEmpty()) {
            labels.clear();
        }
        boolean stateRemoved = current.state().isEmpty() && !current.layout().isEmpty();
        if (request.equals(checkpoint.request()) && !stateRemoved) {
            return checkpoint;
        }
        boolean inherited = checkpoint.request().isEmpty()
                && !current.state().isEmpty()
                && (current.layout().isEmpty() || current.layout().equals(request));
        return applier.save(
                checkpoint,
                checkpoint.requested(request, !request.isEmpty() && !inherited).predatingRelease(foundAtStart));
    }

    private void follow(LayoutCheckpoint checkpoint) throws IOException, AdapterException {
        LayoutCheckpoint.Change change = checkpoint.change();
        if (change != null && change.hasBegun()) {
            if (change.layout().name().equals(checkpoint.request())) {
                applier.proceed(checkpoint);
            } else {
                follow(applier.abandon(checkpoint));
            }
        } else if (checkpoint.request().isEmpty()) {
            applier.save(checkpoint, checkpoint.with(null));
        } else {
            apply(checkpoint, planOrWait(checkpoint));
        }
    }

    private LayoutPlan planOrWait(LayoutCheckpoint checkpoint) throws IOException {
        try {
            return plan(checkpoint);
        } catch (AdapterException e) {
            return new LayoutPlan.Waiting(String.valueOf(e.getMessage()));
        }
    }

    private LayoutPlan plan(LayoutCheckpoint checkpoint) throws IOException, AdapterException {
        List<LayoutTarget> found = targets.inspect();
        List<LayoutTarget> incomplete = found.stream()
                .filter(target -> needsRestoring(checkpoint, target))
                .toList();
        Optional<String> notRestored = restoreMissing(checkpoint, incomplete);
        if (notRestored.isPresent() && !checkpoint.mayDestroy()) {
            return new LayoutPlan.Refused("it cannot be put back: " + notRestored.get());
        }
        Optional<Definitions> definitions = definitions();
        if (definitions.isEmpty()) {
            return new LayoutPlan.Waiting("the API server has not shown the ConfigMap of layouts");
        }
        List<LayoutTarget> current = incomplete.isEmpty() ? found : targets.inspect();
        var models = current.stream().collect(toMap(LayoutTarget::model, LayoutTarget::profiles, (one, _) -> one));
        return planner.plan(
                checkpoint,
                definitions.get(),
                scheme.presets(node.name(), models).layouts(),
                current);
    }

    private static boolean needsRestoring(LayoutCheckpoint checkpoint, LayoutTarget target) {
        return !checkpoint.isChanging(target.address())
                && target.state() instanceof LayoutTarget.Inspected inspected
                && checkpoint
                        .appliedTo(target.address())
                        .filter(config -> !config.equals(inspected.persistent()))
                        .isPresent();
    }

    /** Returns the last failure. One GPU's keeps no other from being restored. */
    private Optional<String> restoreMissing(LayoutCheckpoint checkpoint, List<LayoutTarget> incomplete)
            throws IOException {
        String failure = null;
        for (LayoutTarget target : incomplete) {
            try {
                configurer.restoreMissing(
                        target.address(), checkpoint.appliedTo(target.address()).orElseThrow());
            } catch (AdapterException e) {
                failure = e.getMessage();
            }
            access.state().refresh(List.of(target.address()));
        }
        return Optional.ofNullable(failure);
    }

    private Optional<Definitions> definitions() throws AdapterException {
        return custom.read(Deadline.after(period)).map(read -> {
            if (read.fault() != null && !read.fault().equals(fileFault)) {
                labels.recordEvent(true, "LayoutFileInvalid", read.fault());
            }
            fileFault = read.fault();
            return new Definitions(
                    Stream.concat(read.layouts().stream(), primary ? groupLayouts.get().stream() : Stream.empty())
                            .toList(),
                    read.fault());
        });
    }

    private void apply(LayoutCheckpoint checkpoint, LayoutPlan plan) throws IOException, AdapterException {
        String name = checkpoint.request();
        LayoutCheckpoint.Failure failure = checkpoint.failure();
        switch (plan) {
            case LayoutPlan.Refused(String cause) ->
                rest(checkpoint, checkpoint.with(null).predatingRelease(false), LayoutStatus.failed(name, cause));
            case LayoutPlan.Waiting(String cause) ->
                rest(checkpoint, checkpoint.with(null), LayoutStatus.pending(name, cause));
            case LayoutPlan.Ready ready
            when ready.changing().isEmpty() ->
                rest(checkpoint, checkpoint.succeeded(ready.layout()), LayoutStatus.success(name));
            case LayoutPlan.Ready ready
            when failure != null && failure.layout().isEquivalentTo(ready.layout()) ->
                rest(
                        checkpoint,
                        checkpoint.with(null).predatingRelease(false),
                        LayoutStatus.failed(name, failure.message()));
            case LayoutPlan.Ready ready
            when checkpoint.predatesRelease() && ready.isDisruptive() -> {
                String cause =
                        "it was asked for before this version of Kerf started, and would evict pods%s; to apply it, remove the label %s"
                                .formatted(primary ? " or destroy MIG devices" : "", stateLabel);
                rest(checkpoint, checkpoint.failed(ready.layout(), cause), LayoutStatus.failed(name, cause));
            }
            case LayoutPlan.Ready ready -> applier.drain(applier.save(checkpoint, checkpoint.retried()), ready);
        }
    }

    private void rest(LayoutCheckpoint earlier, LayoutCheckpoint checkpoint, LayoutStatus status) throws IOException {
        applier.save(earlier, checkpoint);
        labels.report(status);
    }

    @Override
    public void close() {
        loop.close();
        // A step that outlasts the wait must not write beside the next instance.
        store.close();
        custom.close();
    }
}
