package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Chart;
import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Listing;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** From an older chart, in which one CRD differs in a column and the other in a short name, to this one. */
@OnCluster(value = "--gpus h100:2 --gates default --no-install", last = true)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class UpgradesIT {
    private static final String ONE_REPLICA = "--set=controller.replicas=1";

    @TempDir
    private Path older;

    private Chart chart;

    @BeforeAll
    static void createNamespace(Cluster cluster) {
        cluster.kubectl("create", "namespace", "kerf");
    }

    @BeforeEach
    void startWithoutKerf(Cluster cluster) {
        chart = new Chart(cluster);
        chart.remove();
        Chart.copy(older);
        cluster.exec("sed", "-i", "s/{name: Cards,/{name: Older,/", older + "/crds/gpuclasses.yaml");
        cluster.exec("sed", "-i", "/shortNames/s/pgpu/older/", older + "/crds/physicalgpus.yaml");
    }

    @ParameterizedTest
    @ValueSource(strings = {"--server-side=false", "--server-side=true"})
    void kubectlInstallsAndUpgradesARenderedChart(String side, Cluster cluster, Namespace namespace) {
        List<String> apply = List.of("apply", side, "-f", "-");
        cluster.tryKubectl(render(older, "Whole"), apply).succeeded();
        chart.awaitReady();
        namespace.run("before", "gpu", 1);
        Listing seen = namespace.listing("before");
        List<Object> trust = trust(cluster);
        assertThat(columns(cluster)).contains("OLDER");

        String newer = render("charts/kerf", "Whole,MIG");
        assertThat(render("charts/kerf", "Whole,MIG")).isEqualTo(newer);
        cluster.tryKubectl(newer, apply).succeeded();
        chart.awaitReady();

        assertThat(columns(cluster)).contains("CARDS").doesNotContain("OLDER");
        eventually(() ->
                assertThat(cluster.get("gpuclass", "gpu").at("/spec/offers")).hasSize(2));
        assertThat(trust(cluster)).isEqualTo(trust);
        assertThat(cluster.kerf().names("jobs")).isEmpty();
        assertThat(namespace.kubectl("exec", "before", "--", "nvidia-smi", "-L").out())
                .contains(seen.gpus());
        namespace.run("after", "gpu", 1);
        assertThat(namespace.listing("after").gpus()).hasSize(1).doesNotContainAnyElementsOf(seen.gpus());

        // As docs/install/install.md has it.
        cluster.kubectl("delete", "pods", "--all", "--namespace", namespace.name());
        cluster.tryKubectl(newer, List.of("delete", "--cascade=foreground", "--wait=false", "-f", "-"))
                .succeeded();
        awaitGone(cluster, newer);
        cluster.kubectl("delete", "resourceslices", "--field-selector=spec.driver=gpu.deckhouse.io");
        cluster.kubectl("delete", "deviceclasses,resourceclaimtemplates", "-A", "-l", "gpu.deckhouse.io/class");
        // The harness lists GPUClasses after each test.
        cluster.kubectl("apply", "-f", "charts/kerf/crds");
        eventually(() -> assertThat(cluster.names("gpuclasses")).isEmpty());
    }

    /** Last, so that nobody waits for the release to be uninstalled. */
    @Test
    @Order(Integer.MAX_VALUE)
    void helmUpgradesTheCrdsToo(Cluster cluster) {
        chart.helm("install", older, ONE_REPLICA);
        // The last hook outlives the quota that GKE demands of a critical pod.
        assertThat(hooks(cluster)).contains("kerf-post-delete").doesNotContain("kerf-crds", "-critical");

        chart.helm("upgrade", "charts/kerf", "--reuse-values", "--set=crds.upgrade=false");
        assertThat(columns(cluster)).contains("OLDER");

        chart.helm("upgrade", "charts/kerf", "--reuse-values", "--set=crds.upgrade=true");
        eventually(() -> assertThat(columns(cluster)).contains("CARDS").doesNotContain("OLDER"));
        assertThat(cluster.get("crd", "physicalgpus.gpu.deckhouse.io")
                        .at("/spec/names/shortNames/0")
                        .asString())
                .isEqualTo("pgpu");
        assertThat(cluster.names("clusterroles")).doesNotContain("kerf-crds");

        chart.helm("upgrade", "charts/kerf", "--reuse-values");
        assertThat(hooks(cluster)).doesNotContain("kerf-crds");
    }

    /** With this many objects, kubectl's own wait goes on for seconds after the last has gone. */
    private static void awaitGone(Cluster cluster, String manifests) {
        // Once a CRD has gone, kubectl fails on its kind. The CRD went after its objects.
        String builtIn = Stream.of(manifests.split("(?m)^---$"))
                .filter(manifest -> !manifest.contains("\napiVersion: gpu.deckhouse.io/"))
                .collect(joining("---"));
        eventually(() -> assertThat(
                        cluster.tryKubectl(builtIn, List.of("get", "--ignore-not-found", "-o", "name", "-f", "-"))
                                .succeeded()
                                .out())
                .isEmpty());
    }

    private String render(Object source, String offers) {
        return chart.helm(
                        "template", source, "--include-crds", ONE_REPLICA, "--set=defaultClass.offers={" + offers + "}")
                .out();
    }

    /** With the versions of the objects, a caBundle that was wiped and written again would show too. */
    private List<Object> trust(Cluster cluster) {
        assertThat(chart.caBundles()).singleElement().asString().isNotEmpty();
        return List.of(
                cluster.kerf().get("secret", "kerf-webhook").path("data"),
                chart.webhookConfigurations().stream()
                        .map(each -> each.at("/metadata/generation"))
                        .toList());
    }

    private static String columns(Cluster cluster) {
        return cluster.kubectl("get", "gpuclasses").out();
    }

    private static String hooks(Cluster cluster) {
        return cluster.exec("helm", "get", "hooks", "kerf", "--namespace=kerf").out();
    }
}
