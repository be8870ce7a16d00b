package io.kerf.node.deviceplugin;

import static java.util.stream.Collectors.toSet;

import io.kerf.api.device.DeviceId;
import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.cluster.ManagementState;
import io.kerf.node.deviceplugin.PluginPreparer.Seen;
import io.kerf.node.deviceplugin.PodMatcher.Decision;
import io.kerf.node.deviceplugin.PodMatcher.Listed;
import io.kerf.node.kubelet.Assignment.FromPlugin;
import io.kerf.node.kubelet.AssignmentLister;
import io.kerf.node.kubelet.KubeletPods;
import io.kerf.node.prepare.ClaimException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the allocations true to the kubelet's pods: names their holders, ends them, and adopts another plugin's. */
final class AllocationReconciler {
    private static final Logger LOG = LoggerFactory.getLogger(AllocationReconciler.class);

    private final NodeView view;
    private final AssignmentLister kubelet;
    private final KubeletPods folders;
    private final PluginPreparer allocations;
    private volatile Predicate<String> inUse = _ -> true;
    private volatile List<String> unplacedPods = List.of();
    private volatile boolean adopted;

    AllocationReconciler(NodeView view, AssignmentLister kubelet, KubeletPods folders, PluginPreparer allocations) {
        this.view = view;
        this.kubelet = kubelet;
        this.folders = folders;
        this.allocations = allocations;
    }

    /** Whether a pod may still have a device of this resource. */
    boolean isInUse(String resource) {
        return inUse.test(resource);
    }

    /** Tells of the pods that have a device from another plugin under an id that names no GPU, and so may have any. */
    List<String> unplacedPods() {
        return unplacedPods;
    }

    /** Whether the pods of any other plugin have been looked for since the GPUs became Kerf's. */
    boolean hasAdopted() {
        return adopted;
    }

    /** For while another plugin hands out GPUs. */
    void forgetAdoption() {
        adopted = false;
    }

    /** One round. It does nothing unless both the kubelet and the API server answer. */
    void run() throws IOException, ClaimException {
        if (!view.isKnown()) {
            return;
        }
        List<Seen> all = allocations.all();
        if (all.isEmpty() && view.capacity().isEmpty()) {
            inUse = _ -> false;
            unplacedPods = List.of();
            return;
        }
        PodMatcher matcher = PodMatcher.of(kubelet.list(), view::isVendors);
        Set<String> resources =
                matcher.listed().stream().map(each -> each.source().resource()).collect(toSet());
        boolean unlisted =
                all.stream().anyMatch(seen -> matcher.find(seen.checkpoint()).isEmpty());
        inUse = resource -> unlisted || resources.contains(resource);
        if (view.management() instanceof ManagementState.Managed) {
            adopt(matcher, all);
        }
        settle(matcher, all);
    }

    private void adopt(PodMatcher matcher, List<Seen> all) throws IOException {
        Set<String> known = all.stream()
                .map(seen -> PluginAllocation.stem(seen.checkpoint().owner().uid()))
                .collect(toSet());
        boolean allPolled = view.hasPolledAll();
        List<ServedGpu> served = view.served();
        List<String> unplaced = new ArrayList<>();
        for (Listed listed : matcher.withoutCheckpoint(known)) {
            FromPlugin source = listed.source();
            DeviceId device = served.stream()
                    .flatMap(gpu -> gpu.withUuid(source.uuid()).stream())
                    .findFirst()
                    .orElse(null);
            if (device != null) {
                // How another plugin shares is not known. Time-slicing assumes the least.
                PluginAllocation allocation = source.isReplica()
                        ? PluginAllocation.timeSliced(source, device)
                        : PluginAllocation.exclusive(source, device);
                allocations.adopt(allocation, view.vendor().name(), listed.namespace(), listed.pod());
            } else if (!served.isEmpty()) {
                unplaced.add(
                        "pod %s/%s has %s from another device plugin, which could be any GPU; none is offered until it ends"
                                .formatted(listed.namespace(), listed.pod(), source.id()));
            }
        }
        unplacedPods = List.copyOf(unplaced);
        adopted = (!served.isEmpty() && allPolled)
                || matcher.withoutCheckpoint(known).isEmpty();
    }

    /** An allocation whose GPU hangs holds up no other. */
    private void settle(PodMatcher matcher, List<Seen> all) throws IOException, ClaimException {
        List<Checkpoint> records = all.stream().map(Seen::checkpoint).toList();
        List<Seen> doubtful = all.stream()
                .filter(seen -> !matcher.confirms(seen.checkpoint()))
                .toList();
        List<NodePod> pods = doubtful.isEmpty() ? List.of() : view.nodePods();
        ClaimException failure = null;
        for (Seen seen : doubtful) {
            try {
                apply(seen, matcher.decide(seen.checkpoint(), records, pods, folders::mayRunAny));
            } catch (ClaimException e) {
                failure = e;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    private void apply(Seen seen, Decision decision) throws ClaimException, IOException {
        Checkpoint checkpoint = seen.checkpoint();
        switch (decision) {
            case Decision.Stays() -> {}
            case Decision.Belongs belongs -> allocations.assign(seen, belongs.owner(), belongs.pods());
            case Decision.Ends() -> {
                allocations.release(seen);
                LOG.info("{}: its pod has ended; releasing GPUs {}", checkpoint.owner(), checkpoint.gpus());
            }
        }
    }
}
