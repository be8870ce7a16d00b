package io.kerf.controller.cache;

import io.fabric8.kubernetes.api.model.APIResourceList;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.TaintRules;
import io.kerf.kube.runtime.Informers;
import io.kerf.kube.runtime.WorkQueue;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The cluster's DeviceTaintRules, kept current by a watch in whichever API version is served, if any is. */
public final class TaintRuleCache implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TaintRuleCache.class);
    private static final String GROUP = "resource.k8s.io";
    private static final String PLURAL = "devicetaintrules";

    /** They arrived in 1.37, 1.36 and 1.33. */
    private static final List<String> VERSIONS = List.of("v1", "v1beta2", "v1alpha3");

    /** The watch on a version that an upgrade has removed must end before it fails the readiness probe. */
    private static final Duration DISCOVERY_PERIOD = Duration.ofSeconds(20);

    private final KubernetesClient client;
    private final Live<Features> features;
    private final Live<TaintRules> current = new Live<>(TaintRules.NONE);
    private final WorkQueue discoveries = new WorkQueue("taint-rule-versions", 1, _ -> discover());
    private final WorkQueue updates = new WorkQueue("taint-rules", 1, _ -> update());
    private volatile Optional<Watch> watch = Optional.empty();

    private record Watch(String version, SharedIndexInformer<GenericKubernetesResource> informer) {}

    public TaintRuleCache(KubernetesClient client, Live<Features> features) {
        this.client = client;
        this.features = features;
    }

    /** Waits for the rules, so that a new leader never publishes a tainted device without its taint. */
    public void start() {
        features.onChange((_, _) -> updates.add(PLURAL));
        try {
            discover();
        } catch (IllegalStateException e) {
            LOG.error(
                    "DeviceTaintRules are not honoured until they can be listed; see the controller's ClusterRole", e);
        }
        discoveries.addEvery(PLURAL, DISCOVERY_PERIOD);
    }

    public Live<TaintRules> current() {
        return current;
    }

    /** The old watch's rules hold until the new one has listed its own. */
    void discover() {
        Optional<String> served = VERSIONS.stream().filter(this::isServed).findFirst();
        Optional<Watch> before = watch;
        if (!served.equals(before.map(Watch::version))) {
            watch = served.map(this::open);
            before.ifPresent(old -> old.informer().stop());
            update();
            LOG.info("DeviceTaintRules are served in {}", served.orElse("no version"));
        }
    }

    private boolean isServed(String version) {
        APIResourceList served = client.getApiResources(GROUP + "/" + version);
        return served != null && served.getResources().stream().anyMatch(each -> PLURAL.equals(each.getName()));
    }

    private Watch open(String version) {
        var type = new ResourceDefinitionContext.Builder()
                .withGroup(GROUP)
                .withVersion(version)
                .withKind("DeviceTaintRule")
                .withPlural(PLURAL)
                .withNamespaced(false)
                .build();
        // In an upgrade one API server may lack what another has announced. An informer that gave up would fail the
        // probes.
        SharedIndexInformer<GenericKubernetesResource> informer =
                Informers.of(client.genericKubernetesResources(type)).exceptionHandler((_, _) -> true);
        Informers.onChange(informer, this::changed);
        try {
            informer.start()
                    .toCompletableFuture()
                    .copy()
                    .orTimeout(DISCOVERY_PERIOD.toSeconds(), TimeUnit.SECONDS)
                    .join();
        } catch (RuntimeException e) {
            informer.stop();
            throw new IllegalStateException("cannot list the DeviceTaintRules of %s/%s".formatted(GROUP, version), e);
        }
        return new Watch(version, informer);
    }

    private void changed(GenericKubernetesResource rule) {
        if (TaintRuleReader.usesCel(rule)) {
            LOG.warn(
                    "DeviceTaintRule {} has deviceClassName or selectors, which Kubernetes 1.35 removes. Kerf does not"
                            + " count, explain or extend it; select by driver, pool and device instead",
                    rule.getMetadata().getName());
        }
        updates.add(PLURAL);
    }

    private synchronized void update() {
        current.set(TaintRules.of(
                watch.stream()
                        .flatMap(each -> each.informer().getStore().list().stream())
                        .flatMap(rule -> TaintRuleReader.read(rule).stream())
                        .toList(),
                features.get()));
    }

    @Override
    public void close() {
        discoveries.close();
        updates.close();
        watch.ifPresent(each -> each.informer().stop());
    }
}
