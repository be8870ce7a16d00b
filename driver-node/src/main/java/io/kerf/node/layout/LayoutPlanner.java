package io.kerf.node.layout;

import static java.util.stream.Collectors.joining;

import io.kerf.api.DnsNames;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.layout.GpuLayout;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutRule;
import io.kerf.api.layout.PlacementSolver;
import io.kerf.api.state.Owner;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Checks a request against every GPU before any is touched. */
final class LayoutPlanner {
    private static final int MOST_NAMES = 30;

    private final String stateLabel;
    private final boolean mayReboot;

    /** The layouts of the administrator's file, or what is wrong with it. */
    record Definitions(List<Layout> layouts, @Nullable String fault) {}

    /** What is asked of each GPU, and whether an administrator has just asked for it. */
    private record Request(String source, Function<LayoutTarget, Optional<LayoutRule>> rules, boolean mayDestroy) {}

    LayoutPlanner(String stateLabel, boolean mayReboot) {
        this.stateLabel = stateLabel;
        this.mayReboot = mayReboot;
    }

    LayoutPlan plan(LayoutCheckpoint checkpoint, Definitions custom, List<Layout> presets, List<LayoutTarget> targets) {
        if (!targets.isEmpty()
                && targets.stream().allMatch(target -> target.state() instanceof LayoutTarget.Unreachable)
                && !isSettled(checkpoint)) {
            return waitFor(targets.getFirst());
        }
        List<Layout> layouts = new ArrayList<>(custom.layouts());
        layouts.addAll(presets);
        Optional<Layout> layout = layouts.stream()
                .filter(each -> custom.fault() == null && each.name().equals(checkpoint.request()))
                .findFirst();
        String source =
                layout.filter(custom.layouts()::contains).map(LayoutDigest::of).orElse("");
        Function<LayoutTarget, Optional<LayoutRule>> rules =
                target -> layout.map(found -> target.lacksPartitioning() ? found.withoutPartitionsForAll() : found)
                        .flatMap(found -> found.ruleFor(target.index(), target.model()));
        ResolvedLayout applied = checkpoint.applied();
        if (applied == null || !isSettled(checkpoint)) {
            return layout.isPresent()
                    ? plan(checkpoint, targets, new Request(source, rules, checkpoint.mayDestroy()))
                    : new LayoutPlan.Refused(
                            custom.fault() != null
                                    ? custom.fault()
                                    : "there is no such layout; there are " + names(layouts));
        }
        if (!source.isEmpty() && !source.equals(applied.source())) {
            return plan(checkpoint, targets, new Request(source, rules, true));
        }
        // Only an edit changes a layout that is in place: not the loss of its definition, nor that of a GPU, which
        // shifts the indexes of the rest.
        return plan(
                checkpoint,
                targets,
                new Request(
                        applied.source(),
                        target -> applied.configOf(target.address())
                                .map(config -> new LayoutRule(List.of(), List.of(), config.shape(), 0))
                                .or(() -> source.equals(applied.source()) ? rules.apply(target) : Optional.empty()),
                        false));
    }

    private static boolean isSettled(LayoutCheckpoint checkpoint) {
        return !checkpoint.mayDestroy()
                && checkpoint.applied() != null
                && checkpoint.applied().name().equals(checkpoint.request());
    }

    private static String names(List<Layout> layouts) {
        List<String> names = layouts.stream()
                .map(Layout::name)
                .filter(name -> name.length() <= DnsNames.MAX_LABEL)
                .distinct()
                .toList();
        return names.stream()
                .limit(MOST_NAMES)
                .collect(joining(", ", "", names.size() > MOST_NAMES ? " and more" : ""));
    }

    private LayoutPlan plan(LayoutCheckpoint checkpoint, List<LayoutTarget> targets, Request request) {
        Map<PciAddress, MigConfig> configs = new HashMap<>();
        List<LayoutTarget> changing = new ArrayList<>();
        List<LayoutTarget> awaited = new ArrayList<>();
        for (LayoutTarget target : targets) {
            LayoutRule rule = request.rules().apply(target).orElse(null);
            if (rule == null) {
                continue;
            }
            GpuLayout shape = rule.shape();
            Optional<MigConfig> applied = checkpoint.appliedTo(target.address()).filter(config -> config.has(shape));
            if (!(target.state() instanceof LayoutTarget.Inspected inspected)) {
                // A GPU that is to stay whole may be away.
                boolean whole = applied.isPresent() || target.state() instanceof LayoutTarget.PassedThrough;
                if (whole && !shape.partitioned()) {
                    configs.put(target.address(), new MigConfig(false, List.of(), List.of()));
                } else {
                    awaited.add(target);
                }
            } else if (inspected.persistent().has(shape)) {
                configs.put(target.address(), inspected.persistent());
            } else {
                Optional<String> objection = objection(target, inspected, rule)
                        .or(() -> request.mayDestroy()
                                ? Optional.empty()
                                : notPermitted(checkpoint, target, inspected, shape));
                if (objection.isPresent()) {
                    return new LayoutPlan.Refused(objection.get());
                }
                // Claims name partitions by their places, so a layout that is cut again keeps them.
                configs.put(
                        target.address(), applied.or(() -> place(target, shape)).orElseThrow());
                changing.add(target);
            }
        }
        if (!awaited.isEmpty()) {
            return waitFor(awaited.getFirst());
        }
        return configs.isEmpty()
                ? new LayoutPlan.Refused("it covers none of the node's GPUs, which are " + describe(targets))
                : new LayoutPlan.Ready(new ResolvedLayout(checkpoint.request(), request.source(), configs), changing);
    }

    private static Optional<MigConfig> place(LayoutTarget target, GpuLayout shape) {
        return new PlacementSolver(target.profiles())
                .place(shape)
                .map(slots -> new MigConfig(shape.partitioned(), slots, List.of()));
    }

    private Optional<String> objection(LayoutTarget target, LayoutTarget.Inspected inspected, LayoutRule rule) {
        return misfit(target, inspected, rule.shape())
                .map(cause -> rule.line() == 0 ? cause : "line %d: %s".formatted(rule.line(), cause))
                .or(() -> lockedMode(target, inspected, rule.shape()));
    }

    private static LayoutPlan waitFor(LayoutTarget target) {
        return new LayoutPlan.Waiting(
                target.state() instanceof LayoutTarget.PassedThrough(Owner claim)
                        ? "%s is passed through to %s, which is not evicted".formatted(target, claim)
                        : "%s does not answer: %s"
                                .formatted(target, ((LayoutTarget.Unreachable) target.state()).cause()));
    }

    private static String describe(List<LayoutTarget> targets) {
        return targets.stream()
                .map(target -> "%s with the PCI id %s:%s"
                        .formatted(
                                target, target.model().vendor(), target.model().device()))
                .reduce((some, more) -> some + ", " + more)
                .orElse("all excluded");
    }

    private static Optional<String> misfit(LayoutTarget target, LayoutTarget.Inspected inspected, GpuLayout shape) {
        String gpu = "the %s, %s,".formatted(inspected.gpu().capabilities().productName(), target);
        if (shape.partitioned() && target.lacksPartitioning()) {
            return Optional.of(gpu + " cannot be partitioned");
        }
        if (inspected.isUniform()) {
            return shape.isModeOf(target.profiles())
                    ? Optional.empty()
                    : Optional.of("%s has no mode for %s, only for %s"
                            .formatted(
                                    gpu,
                                    shape,
                                    target.profiles().stream()
                                            .map(GpuLayout::ofMode)
                                            .toList()));
        }
        var solver = new PlacementSolver(target.profiles());
        return shape.counts().keySet().stream()
                .filter(profile -> solver.profile(profile).isEmpty())
                .findFirst()
                .map(profile -> "%s cannot be cut into %s, only into %s"
                        .formatted(
                                gpu,
                                profile,
                                target.profiles().stream().map(Profile::name).toList()))
                .or(() -> place(target, shape).isPresent()
                        ? Optional.empty()
                        : Optional.of("%s has no room for %s".formatted(gpu, shape)));
    }

    private Optional<String> lockedMode(LayoutTarget target, LayoutTarget.Inspected inspected, GpuLayout shape) {
        Card gpu = inspected.gpu();
        if (gpu.modeLock() == null
                || (!inspected.isUniform()
                        && (gpu.partitioned() == shape.partitioned() || (mayReboot && inspected.switchesAtBoot())))) {
            return Optional.empty();
        }
        return Optional.of("%s must change its mode, but %s%s"
                .formatted(
                        target,
                        gpu.modeLock(),
                        inspected.switchesAtBoot() ? ", or let Kerf do so with layouts.reboot.enabled" : ""));
    }

    /** A layout that is in place may have an idle GPU. An inherited label gets none. */
    private Optional<String> notPermitted(
            LayoutCheckpoint checkpoint, LayoutTarget target, LayoutTarget.Inspected inspected, GpuLayout shape) {
        if (isSettled(checkpoint) && !inspected.isOccupied()) {
            return Optional.empty();
        }
        return Optional.of(
                "%s should be %s, but is %s%s, and Kerf did not make it so; to have it emptied and cut again, remove the label %s"
                        .formatted(
                                target,
                                shape,
                                inspected.persistent().shape(),
                                inspected.consumers().isEmpty() ? "" : " and in use",
                                stateLabel));
    }
}
