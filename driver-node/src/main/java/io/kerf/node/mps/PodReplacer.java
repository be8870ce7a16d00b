package io.kerf.node.mps;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.ControllerRevision;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.readiness.Readiness;
import io.kerf.node.cluster.Watch;
import io.kerf.node.mps.Rollout.DaemonPod;
import io.kerf.node.mps.Rollout.Revision;
import io.kerf.node.prepare.MpsPause;
import io.kerf.node.state.NodeState;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.json.JsonMapper;

/** Deletes this node's kerf-mps pod when it is of an old revision and has no share, so that its DaemonSet makes a new one. */
final class PodReplacer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PodReplacer.class);
    private static final String NAME = "app.kubernetes.io/name";
    private static final String HASH = "controller-revision-hash";

    /** RBAC and admission control answer with these. */
    private static final Set<Integer> REFUSALS = Set.of(400, 403, 422);

    private final KubernetesClient client;
    private final String namespace;
    private final MpsPause pause;
    private final NodeState state;
    private final Runnable onResume;
    private final Watch<Pod> pods;
    private final Watch<ControllerRevision> revisions;

    PodReplacer(KubernetesClient client, String node, MpsSettings settings, NodeState state, Runnable onResume) {
        this.client = client;
        this.namespace = settings.namespace();
        this.pause = MpsPause.in(settings.directory());
        this.state = state;
        this.onResume = onResume;
        pods = new Watch<>(client.pods()
                .inNamespace(namespace)
                .withLabelIn(NAME, Rollout.MPS, Rollout.NODE)
                .withField("spec.nodeName", node)
                .runnableInformer(0));
        revisions = new Watch<>(client.resources(ControllerRevision.class)
                .inNamespace(namespace)
                .withLabelIn(NAME, Rollout.MPS, Rollout.NODE)
                .runnableInformer(0));
    }

    void start(Runnable onChange) {
        pods.startOnAnyChange(onChange);
        revisions.startOnAnyChange(onChange);
    }

    /** One round, which also finishes what a crash interrupted. */
    void run() throws IOException {
        if (!pods.isSynced() || !revisions.isSynced()) {
            return;
        }
        Rollout rollout = new Rollout(
                pods.list().stream().map(PodReplacer::pod).toList(),
                revisions.list().stream().map(PodReplacer::revision).toList());
        Optional<String> leaving = pause.podUid();
        Optional<DaemonPod> outdated = rollout.outdated();
        if (leaving.isEmpty()) {
            if (outdated.isPresent() && pause.begin(outdated.get().uid(), state)) {
                LOG.info(
                        "replacing pod {}, which is of an old revision and has no MPS share",
                        outdated.get().name());
                delete(outdated.get());
            }
        } else if (leaving.get().isEmpty() || rollout.hasReplaced(leaving.get())) {
            resume();
        } else {
            // A successor that cannot start has had no share, and a later revision may mend it.
            Optional<DaemonPod> next = rollout.lastingPod(leaving.get()).or(() -> outdated);
            if (next.isPresent()) {
                pause.passTo(next.get().uid());
                delete(next.get());
            }
        }
    }

    /** After any failure but a refusal the pod may be ending, so the pause stays and the next round asks again. */
    private void delete(DaemonPod pod) throws IOException {
        try {
            client.pods().inNamespace(namespace).withName(pod.name()).delete();
        } catch (KubernetesClientException e) {
            if (REFUSALS.contains(e.getCode())) {
                resume();
            }
            throw e;
        }
    }

    private void resume() throws IOException {
        pause.end();
        onResume.run();
    }

    private static DaemonPod pod(Pod pod) {
        return new DaemonPod(
                label(pod, NAME),
                pod.getMetadata().getName(),
                pod.getMetadata().getUid(),
                label(pod, HASH),
                Readiness.isPodReady(pod),
                pod.isMarkedForDeletion());
    }

    private static Revision revision(ControllerRevision revision) {
        String image = JsonMapper.shared()
                .valueToTree(revision.getData())
                .at("/spec/template/spec/containers/0/image")
                .asString("");
        return new Revision(label(revision, NAME), label(revision, HASH), revision.getRevision(), image);
    }

    private static String label(HasMetadata object, String key) {
        return object.getMetadata().getLabels().getOrDefault(key, "");
    }

    @Override
    public void close() {
        pods.close();
        revisions.close();
    }
}
