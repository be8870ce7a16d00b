package io.kerf.controller.snapshot;

import io.kerf.api.Names;
import io.kerf.api.device.DeviceName;
import io.kerf.api.state.GpuState;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.SchedulerQuirk;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The DeviceTaintRules of the cluster, or those of one GPU.
 *
 * <p>A rule that names a device means its hardware, which Kerf publishes under many names. So it taints every device
 * that overlaps the named one. Kubernetes applies it to that one name, and the others get a copy in their slices.
 *
 * @param rules those that evict first, and then the oldest
 * @param mostCopies how many taints a device may have in a slice
 */
public record TaintRules(List<TaintRule> rules, int mostCopies) {
    public static final TaintRules NONE = new TaintRules(List.of(), 0);

    /** Stands for the copies that do not fit, so that a claim which tolerates the others is still kept off. */
    private static final TaintRule.Taint TOO_MANY = new TaintRule.Taint(Names.DRIVER + "/too-many-taints", "", false);

    private static final Comparator<TaintRule> ORDER = Comparator.comparing(
                    (TaintRule rule) -> !rule.taint().evicts())
            .thenComparing(TaintRule::timeAdded)
            .thenComparing(TaintRule::name);

    public static TaintRules of(Collection<TaintRule> rules, Features features) {
        return rules.isEmpty() || !features.has(Features.Gate.DEVICE_TAINTS)
                ? NONE
                : new TaintRules(
                        rules.stream().sorted(ORDER).toList(),
                        features.has(SchedulerQuirk.FOUR_TAINTS_PER_DEVICE) ? 4 : 16);
    }

    public TaintRules concerning(Gpu gpu) {
        List<TaintRule> kept = rules.stream().filter(rule -> rule.concerns(gpu)).toList();
        return kept.isEmpty() ? NONE : new TaintRules(kept, mostCopies);
    }

    List<TaintRule> on(Gpu gpu, DeviceName device) {
        return rules.isEmpty()
                ? List.of()
                : Stream.concat(rules.stream().filter(rule -> rule.selects(device)), copiedTo(gpu, device).stream())
                        .toList();
    }

    List<TaintRule> copiedTo(Gpu gpu, DeviceName device) {
        if (rules.isEmpty()) {
            return List.of();
        }
        GpuState state = gpu.withoutClaims();
        // Of equal taints the oldest is enough, since it evicts first.
        Map<TaintRule.Taint, TaintRule> distinct = new LinkedHashMap<>();
        for (TaintRule rule : rules) {
            DeviceName named = rule.device();
            if (named != null && !named.equals(device) && state.overlap(named.hardware(), device.hardware())) {
                distinct.putIfAbsent(rule.taint(), rule);
            }
        }
        List<TaintRule> copies = new ArrayList<>(distinct.values());
        if (copies.size() > mostCopies) {
            TaintRule first = copies.get(mostCopies - 1);
            copies.subList(mostCopies - 1, copies.size()).clear();
            copies.add(new TaintRule(first.name(), first.pool(), first.device(), TOO_MANY, first.timeAdded()));
        }
        return List.copyOf(copies);
    }
}
