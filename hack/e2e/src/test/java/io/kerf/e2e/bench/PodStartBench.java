package io.kerf.e2e.bench;

import static io.kerf.e2e.bench.Scorecard.amount;
import static io.kerf.e2e.harness.Waiting.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** From the request that creates a pod until a watch shows it running, one pod at a time. */
@OnCluster("--gpus h100:8 --untuned")
class PodStartBench {
    private static final int ROUNDS = Integer.getInteger("pods.rounds", 25);
    private static final int SHARE_ROUNDS = Integer.getInteger("pods.shareRounds", 12);
    private static final int GPUS = 8;
    private static final long RELIST_NANOS = SECONDS.toNanos(1);
    private static final Map<String, String> LIMITS =
            Map.of("none", "{}", "whole", limit("gpu", 1), "partition", limit("gpu-1g10gb", 1));

    private final Map<String, CompletableFuture<Long>> running = new ConcurrentHashMap<>();
    private final Map<String, Long> bound = new ConcurrentHashMap<>();
    private final Map<String, List<Double>> secondsToBind = new HashMap<>();
    private final Map<String, List<Double>> seconds = new HashMap<>();
    private final Random random = new Random(Long.getLong("seed", 1));
    private long lastRunning = System.nanoTime();
    private Cluster cluster;
    private Namespace namespace;

    @Test
    void podsOfEachKind(Cluster cluster, Namespace namespace) throws Exception {
        this.cluster = cluster;
        this.namespace = namespace;
        cluster.awaitDeviceClass("gpu-1g10gb");
        try (var _ = cluster.rest().watch(pods(), (_, pod) -> {
            String name = pod.at("/metadata/name").asString();
            if (pod.path("spec").has("nodeName")) {
                bound.putIfAbsent(name, System.nanoTime());
            }
            if (pod.at("/status/phase").asString("").equals("Running")) {
                running(name).complete(System.nanoTime());
            }
        })) {
            for (int round = 0; round < ROUNDS; round++) {
                exclusives((round + 0.5) / ROUNDS);
            }
            cluster.apply(Manifests.gpuClass("shared", "{offers: [Whole, TimeSlicing]}"));
            cluster.awaitDeviceClass("shared-ts-percent");
            inRounds(SHARE_ROUNDS, this::shares);
            inRounds(SHARE_ROUNDS / 2, this::firstShareBehindABacklog);
        }
        print();
    }

    /** In a random order, since a pod is slowed by what the node still does for the one before. */
    private void exclusives(double phase) throws Exception {
        List<String> kinds = new ArrayList<>(List.of("none", "whole", "partition"));
        Collections.shuffle(kinds, random);
        Map<String, String> started = new HashMap<>();
        for (String kind : kinds) {
            started.put(kind, start(kind, LIMITS.get(kind), phase));
        }
        assertThat(namespace.listing(started.get("whole")).gpus()).hasSize(1);
        assertThat(namespace.listing(started.get("partition")).profiles()).containsExactly("1g.10gb");
        clear();
    }

    private interface Round {
        void run(double phase, List<String> gpus) throws Exception;
    }

    /** Each round takes another GPU, so the pods are cleared only when none is left. */
    private void inRounds(int rounds, Round round) throws Exception {
        List<String> gpus = new ArrayList<>();
        for (int i = 0; i < rounds; i++) {
            round.run((i + 0.5) / rounds, gpus);
            assertThat(gpus).doesNotHaveDuplicates();
            if (gpus.size() == GPUS || i == rounds - 1) {
                gpus.clear();
                clear();
                // Until the devices are behind their binding condition again, the next share would not be a first one.
                Thread.sleep(Duration.ofSeconds(4));
            }
        }
    }

    private void shares(double phase, List<String> gpus) throws Exception {
        start("plain", "{}", phase);
        String first = start("first-share", limit("shared-ts-percent", 75), phase);
        String later = start("later-share", limit("shared-ts-percent", 25), phase);
        List<String> shared = namespace.listing(first).gpus();
        assertThat(namespace.listing(later).gpus()).isEqualTo(shared);
        gpus.addAll(shared);
    }

    /** The scheduler might give the pod that waits a GPU at any time, so the gate takes longer to settle. */
    private void firstShareBehindABacklog(double phase, List<String> gpus) throws Exception {
        if (gpus.isEmpty()) {
            cluster.rest().create(pods(), """
                {"metadata": {"name": "waiting"}, "spec": {"nodeSelector": {"example.com/pool": "none"},
                  "containers": [{"name": "main", "image": "localhost/workload:1", "resources": {"limits": %s}}]}}
                """.formatted(limit("gpu", 1)));
        }
        gpus.addAll(namespace
                .listing(start("backlog-share", limit("shared-ts-percent", 75), phase))
                .gpus());
    }

    /**
     * The kubelet looks at its containers once a second, and saw the last pod run at such a look. The phase is how far
     * into that second this pod is created. Left to chance, it would move the mean of 25 pods by some 60 ms.
     */
    private String start(String kind, String limits, double phase) throws Exception {
        List<Double> taken = seconds.computeIfAbsent(kind, _ -> new ArrayList<>());
        String name = kind + "-" + taken.size();
        long due = lastRunning + Math.round(phase * RELIST_NANOS);
        Thread.sleep(Duration.ofNanos(Math.floorMod(due - System.nanoTime(), RELIST_NANOS)));
        long created = System.nanoTime();
        cluster.rest().create(pods(), """
            {"metadata": {"name": "%s"}, "spec": {"containers": [{
              "name": "main", "image": "localhost/workload:1", "resources": {"limits": %s},
              "command": ["sh", "-c", "trap exit TERM; nvidia-smi -L; sleep inf & wait"]}]}}
            """.formatted(name, limits));
        lastRunning = running(name).get(60, SECONDS);
        taken.add((lastRunning - created) / 1e9);
        secondsToBind.computeIfAbsent(kind, _ -> new ArrayList<>()).add((bound.get(name) - created) / 1e9);
        return name;
    }

    private void clear() {
        cluster.rest().delete(pods());
        eventually(() -> assertThat(namespace.names("pods")).isEmpty());
        eventually(() -> assertThat(namespace.names("resourceclaims")).isEmpty());
    }

    private void print() {
        Scorecard card = new Scorecard("From a pod's creation to Running: mean (least to most)");
        judge(card, "whole", "none", 1.2);
        judge(card, "partition", "none", 1.2);
        judge(card, "first-share", "plain", 3);
        judge(card, "backlog-share", "plain", 3);
        if (SHARE_ROUNDS > 0) {
            card.note("later-share", spread(Samples.of(seconds.get("later-share"))), "");
        }
        card.print();
    }

    private void judge(Scorecard card, String kind, String withoutGpu, double times) {
        if (!seconds.containsKey(kind)) {
            return;
        }
        Samples taken = Samples.of(seconds.get(kind));
        Samples none = Samples.of(seconds.get(withoutGpu));
        card.judge(
                kind,
                spread(taken),
                "no GPU: " + spread(none),
                times + " times that",
                taken.mean() <= times * none.mean());
        card.note("Of that, until it is bound", untilBound(kind), untilBound(withoutGpu));
        card.note("Of that, in Kerf's prepare", inPrepare(kind), "");
    }

    private String untilBound(String kind) {
        return amount(Samples.of(secondsToBind.get(kind)).mean(), "s");
    }

    private String inPrepare(String kind) {
        List<Double> logged = Pattern.compile("/" + kind + "-.*: prepared .* in (\\d+) ms")
                .matcher(cluster.kerf()
                        .kubectl("logs", "-l", "app.kubernetes.io/name=kerf-node", "--tail=-1")
                        .out())
                .results()
                .map(line -> Long.parseLong(line.group(1)) / 1000.0)
                .toList();
        return amount(Samples.of(logged).mean(), "s");
    }

    private static String spread(Samples taken) {
        return "%s (%s to %s)"
                .formatted(amount(taken.mean(), "s"), amount(taken.percentile(0), ""), amount(taken.max(), ""));
    }

    private CompletableFuture<Long> running(String pod) {
        return running.computeIfAbsent(pod, _ -> new CompletableFuture<>());
    }

    private String pods() {
        return "/api/v1/namespaces/" + namespace.name() + "/pods";
    }

    private static String limit(String resource, int quantity) {
        return "{\"gpu.deckhouse.io/%s\": %d}".formatted(resource, quantity);
    }
}
