package io.kerf.node.layout;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.device.PciInfo;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutScheme;
import io.kerf.node.cluster.Standing;
import io.kerf.node.cluster.ThisNode;
import io.kerf.node.layout.NodeLabels.Answer;
import io.kerf.node.layout.Planner.Definitions;
import io.kerf.node.time.Deadline;
import io.kerf.node.time.Loop;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares the label, the journal and the GPUs in every round, and takes the next step. */
public final class Layouts implements AutoCloseable {
    private final ThisNode node;
    private final LayoutScheme scheme;
    private final Hardware hardware;
    private final Supplier<List<Layout>> ofGroup;
    private final Supplier<Optional<Boolean>> hasDefault;
    private final Duration period;
    private final JournalFile file;
    private final NodeLabels labels;
    private final DefaultLabel defaultLabel;
    private final OwnLayouts own;
    private final PresetsMap presets;
    private final Seats seats;
    private final Planner planner;
    private final Cutter cutter;
    private final Changes changes;
    private final Loop rounds;
    private @Nullable String fileFault;

    /**
     * The machine as layouts need it.
     *
     * @param state the folder that outlives a boot
     * @param bootId the file in which the kernel names this boot
     */
    public record Machine(ThisNode node, Hardware hardware, Path state, Path bootId) {}

    /**
     * @param ofGroup the layouts of the node's group, which come after the administrator's file and before the presets
     * @param hasDefault whether the node is to show the {@link DefaultLabel} if it has no request; empty if not known
     */
    public Layouts(
            KubernetesClient client,
            LayoutSettings settings,
            Machine machine,
            Supplier<List<Layout>> ofGroup,
            Supplier<Optional<Boolean>> hasDefault,
            Duration period) {
        this.node = machine.node();
        this.scheme = settings.scheme();
        this.hardware = machine.hardware();
        this.ofGroup = ofGroup;
        this.hasDefault = hasDefault;
        this.period = period;
        file = new JournalFile(machine.state());
        labels = new NodeLabels(client, node, scheme);
        defaultLabel = new DefaultLabel(client, scheme);
        own = new OwnLayouts(client, settings, this::review);
        presets = new PresetsMap(client, settings);
        seats = new Seats(scheme, hardware);
        planner = new Planner(scheme, settings.reboot() != null);
        cutter = new Cutter(scheme, hardware);
        changes = new Changes(settings, file, hardware, labels, machine.bootId());
        rounds = new Loop("keep the GPUs' layout", period, this::round);
    }

    public void start() {
        rounds.start();
    }

    /** Has the labels looked at soon. */
    public void review() {
        rounds.nudge();
    }

    private void round() throws IOException, AdapterException, InterruptedException {
        Optional<OwnerReference> owner = node.asOwner();
        List<PciInfo> cards = owner.isEmpty() ? List.of() : seats.onBus();
        ObjectMeta shown = node.get().map(Node::getMetadata).orElse(null);
        if (cards.isEmpty() || shown == null) {
            return;
        }
        String request = defaultLabel.request(shown);
        if (!request.isEmpty() && !defaultLabel.giveWay(shown)) {
            return;
        }
        switch (node.standing(scheme.vendor())) {
            case Standing.Free() -> {
                follow(take(request));
                if (request.isEmpty()) {
                    defaultLabel.set(shown, hasDefault.get().orElse(defaultLabel.isSet(shown)));
                }
                if (changes.awaitVacancy(Deadline.after(period))) {
                    rounds.nudge();
                } else {
                    presets.publish(owner.get(), seats.models(cards));
                }
            }
            case Standing.Maintenance maintenance -> {
                take(request);
                if (!request.isEmpty() && !request.equals(labels.answer().layout())) {
                    labels.report(Report.pending(request, maintenance.message()));
                }
            }
            case Standing.Rival _, Standing.Unknown _ -> {}
        }
    }

    /**
     * A new name is an administrator's request, and so is the removal of the answer. A label that was answered before
     * there was a journal is not: the GPUs may have been cut by hand since.
     */
    private Journal take(String request) throws IOException {
        Journal journal = file.read();
        Answer answer = labels.answer();
        if (request.isEmpty() && !journal.request().isEmpty()) {
            labels.clear();
        }
        boolean answerRemoved = answer.state().isEmpty() && !answer.layout().isEmpty();
        if (request.equals(journal.request()) && !answerRemoved) {
            return journal;
        }
        boolean inherited = journal.request().isEmpty()
                && !answer.state().isEmpty()
                && (answer.layout().isEmpty() || answer.layout().equals(request));
        return changes.save(journal, journal.requested(request, !request.isEmpty() && !inherited));
    }

    private void follow(Journal journal) throws IOException, AdapterException {
        Journal.Change change = journal.change();
        if (change != null && change.hasBegun()) {
            if (change.goal().name().equals(journal.request())) {
                changes.proceed(journal);
            } else {
                follow(changes.abandon(journal));
            }
        } else if (journal.request().isEmpty()) {
            changes.save(journal, journal.with(null));
        } else {
            apply(journal, plan(journal));
        }
    }

    private Plan plan(Journal journal) throws IOException {
        List<Seat> found = seats.look();
        List<Seat> lacking =
                found.stream().filter(seat -> needsMending(journal, seat)).toList();
        Optional<String> unmended = mend(journal, lacking);
        if (unmended.isPresent() && !journal.handedOver()) {
            return new Plan.Refused("it cannot be put back: " + unmended.get());
        }
        Optional<Definitions> definitions = definitions();
        return definitions.isEmpty()
                ? new Plan.Waiting("the API server has not shown the ConfigMap of layouts")
                : planner.plan(journal, definitions.get(), lacking.isEmpty() ? found : seats.look());
    }

    private static boolean needsMending(Journal journal, Seat seat) {
        return !journal.isChanging(seat.address())
                && seat.sight() instanceof Seat.Seen seen
                && journal.appliedTo(seat.address())
                        .filter(cut -> !cut.equals(seen.atRest()))
                        .isPresent();
    }

    /** Returns the last failure. One GPU's keeps no other from being mended. */
    private Optional<String> mend(Journal journal, List<Seat> lacking) throws IOException {
        String failure = null;
        for (Seat seat : lacking) {
            try {
                cutter.mend(seat.address(), journal.appliedTo(seat.address()).orElseThrow());
            } catch (AdapterException e) {
                failure = e.getMessage();
            }
            hardware.onChange().accept(List.of(seat.address()));
        }
        return Optional.ofNullable(failure);
    }

    private Optional<Definitions> definitions() {
        return own.read(Deadline.after(period)).map(read -> {
            if (read.fault() != null && !read.fault().equals(fileFault)) {
                labels.tell(true, "LayoutFileInvalid", read.fault());
            }
            fileFault = read.fault();
            return new Definitions(
                    Stream.concat(read.layouts().stream(), ofGroup.get().stream())
                            .toList(),
                    read.fault());
        });
    }

    private void apply(Journal journal, Plan plan) throws IOException, AdapterException {
        String name = journal.request();
        Journal.Failure failure = journal.failure();
        switch (plan) {
            case Plan.Refused(String cause) -> rest(journal, journal.with(null), Report.failed(name, cause));
            case Plan.Waiting(String cause) -> rest(journal, journal.with(null), Report.pending(name, cause));
            case Plan.Ready ready
            when ready.changing().isEmpty() -> rest(journal, journal.succeeded(ready.goal()), Report.success(name));
            case Plan.Ready ready
            when failure != null && failure.goal().isLike(ready.goal()) ->
                rest(journal, journal.with(null), Report.failed(name, failure.message()));
            case Plan.Ready ready -> changes.drain(changes.save(journal, journal.retried()), ready);
        }
    }

    private void rest(Journal earlier, Journal journal, Report report) throws IOException {
        changes.save(earlier, journal);
        labels.report(report);
    }

    @Override
    public void close() {
        rounds.close();
        own.close();
    }
}
