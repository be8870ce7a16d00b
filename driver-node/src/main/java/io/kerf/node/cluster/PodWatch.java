package io.kerf.node.cluster;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.cache.BasicItemStore;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.kerf.api.adapter.Vendor;
import io.kerf.node.time.Deadline;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The node's Pending pods, watched from the first need. Beside GPUs whose vendor has {@link Vendor#rivalImages} it has
 * the Running ones too: a plugin that finds no driver may run or crash for any time before it registers.
 */
public final class PodWatch implements AutoCloseable {
    /** A page is in memory whole before its pods are reduced, and a tenant can make each over a megabyte. */
    private static final long PODS_AT_ONCE = 8;

    /** The kubelet's folders in which plugins register. A vendor's labeller mounts neither, and a tenant may not. */
    private static final Pattern REGISTRATION = Pattern.compile("/(device-plugins|plugins_registry)/*$");

    private static final Pattern TAG_AND_DIGEST = Pattern.compile("[:@][^/]*$");

    private final KubernetesClient client;
    private final String node;
    private final Supplier<List<Vendor>> present;
    private volatile @Nullable Watch<Pod> watch;
    private volatile @Nullable Consumer<PendingPod> onPending;
    private volatile Runnable onRivalsChange = () -> {};
    private List<Optional<List<String>>> lastRivals = List.of();
    private boolean hasRunning;
    private boolean closed;

    /** {@code present} gives the vendors that have GPUs on the node. */
    public PodWatch(KubernetesClient client, String node, Supplier<List<Vendor>> present) {
        this.client = client;
        this.node = node;
        this.present = present;
    }

    /** The listener is first told of the pods that are there. */
    public synchronized void onPending(Consumer<PendingPod> listener) {
        onPending = listener;
        if (watch == null) {
            open();
        } else {
            watch.onAdd(this::added);
        }
    }

    public List<PendingPod> pending() {
        Watch<Pod> current = watch;
        return current == null
                ? List.of()
                : current.list().stream()
                        .filter(PodWatch::isPending)
                        .map(PendingPod::of)
                        .toList();
    }

    void onRivalsChange(Runnable listener) {
        onRivalsChange = listener;
    }

    /** The names of the pods of the vendor's own plugin or driver. Empty until the API server has shown the pods. */
    Optional<List<String>> rivals(Vendor vendor) {
        if (!mayHaveRivals(vendor)) {
            return Optional.of(List.of());
        }
        return Optional.of(open())
                .filter(Watch::isSynced)
                .map(pods -> pods.list().stream()
                        .filter(pod -> pod.getSpec().getContainers().stream().anyMatch(its -> isRival(vendor, its)))
                        .map(Cache::metaNamespaceKeyFunc)
                        .sorted()
                        .toList());
    }

    /** Waits for what {@link #rivals} needs. */
    public void awaitRivals(List<Vendor> vendors, Deadline deadline) {
        if (vendors.stream().anyMatch(this::mayHaveRivals)) {
            open().awaitSync(deadline);
        }
    }

    private boolean mayHaveRivals(Vendor vendor) {
        return !vendor.rivalImages().isEmpty() && present.get().contains(vendor);
    }

    private static boolean isRival(Vendor vendor, Container container) {
        String repository = "/" + TAG_AND_DIGEST.matcher(container.getImage()).replaceFirst("");
        return vendor.rivalImages().stream().anyMatch(name -> repository.endsWith("/" + name));
    }

    /** A watch of the Pending pods alone is replaced if such a GPU is plugged in later. */
    private synchronized Watch<Pod> open() {
        boolean needsRunning = present.get().stream().anyMatch(this::mayHaveRivals);
        Watch<Pod> earlier = watch;
        if (earlier != null && (hasRunning || !needsRunning)) {
            return earlier;
        }
        var bound = client.pods().inAnyNamespace().withField("spec.nodeName", node);
        var chosen = needsRunning
                ? bound.withoutField("status.phase", "Succeeded").withoutField("status.phase", "Failed")
                : bound.withField("status.phase", "Pending");
        var opened = new Watch<>(chosen.withLimit(PODS_AT_ONCE)
                .runnableInformer(0)
                .itemStore(new BasicItemStore<>(Cache::metaNamespaceKeyFunc) {
                    @Override
                    public Pod put(String key, Pod pod) {
                        return super.put(key, reduce(pod));
                    }
                }));
        watch = opened;
        hasRunning = needsRunning;
        if (earlier != null) {
            earlier.close();
        }
        if (!closed) {
            if (onPending != null) {
                opened.onAdd(this::added);
            }
            opened.start(needsRunning ? this::reviewRivals : () -> {});
        }
        return opened;
    }

    private void added(Pod pod) {
        Consumer<PendingPod> listener = onPending;
        if (listener != null && isPending(pod)) {
            listener.accept(PendingPod.of(pod));
        }
    }

    /** Other pods come and go all day, and must not have the GPUs polled. */
    private synchronized void reviewRivals() {
        var rivals = present.get().stream().map(this::rivals).toList();
        if (!rivals.equals(lastRivals)) {
            lastRivals = rivals;
            onRivalsChange.run();
        }
    }

    private static boolean isPending(Pod pod) {
        return pod.getStatus() == null || !"Running".equals(pod.getStatus().getPhase());
    }

    /** Only a pod that can register with the kubelet keeps its images. */
    private static Pod reduce(Pod pod) {
        Pod reduced = PendingPod.reduce(pod);
        if (!isPending(pod)) {
            reduced.setStatus(new PodStatus());
            reduced.getStatus().setPhase("Running");
        }
        if (pod.getSpec().getVolumes().stream()
                .anyMatch(volume -> volume.getHostPath() != null
                        && REGISTRATION.matcher(volume.getHostPath().getPath()).find())) {
            for (Container container : pod.getSpec().getContainers()) {
                var kept = new Container();
                kept.setImage(container.getImage());
                reduced.getSpec().getContainers().add(kept);
            }
        }
        return reduced;
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (watch != null) {
            watch.close();
        }
    }
}
