package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.pod;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Chart;
import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Certificates for the webhooks that are not the controller's own. Each test switches to one, and back. */
@OnCluster
class CertificatesIT {
    private static final String STAND_IN_CRD = """
            apiVersion: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            metadata: {name: %2$s.cert-manager.io}
            spec:
              group: cert-manager.io
              scope: Namespaced
              names: {kind: %1$s, plural: %2$s}
              versions:
                - name: v1
                  served: true
                  storage: true
                  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
            """;

    @TempDir
    private Path files;

    private Cluster cluster;
    private Chart chart;
    private String authority;

    @BeforeEach
    void makeAnAuthority(Cluster given) throws IOException {
        cluster = given;
        chart = new Chart(cluster);
        openssl("req -x509 -newkey rsa:2048 -nodes -subj /CN=authority -keyout ca.key -out ca.crt");
        authority = Base64.getEncoder().encodeToString(Files.readAllBytes(files.resolve("ca.crt")));
    }

    @AfterEach
    void theControllersOwnCertificateReturns(Namespace namespace) {
        upgrade("--set=webhook.secretName=,webhook.caBundle=,webhook.certManager.enabled=false");
        chart.awaitReady();

        eventually(() -> assertThat(chart.caBundles())
                .containsExactly(cluster.kerf()
                        .get("secret", "kerf-webhook")
                        .at("/data/ca.crt")
                        .asString()));
        assertAdmitted(namespace);
    }

    @Test
    void theUsersCertificateIsServedAndRenewedWithoutARestart(Namespace namespace) throws IOException {
        store("mine", "kerf-webhook.kerf.svc");
        upgrade(
                "--force-conflicts",
                "--set=webhook.secretName=mine",
                "--set-file=webhook.caBundle=" + files + "/ca.crt");
        List<String> controllers = chart.awaitControllers();
        assertServed(controllers);
        assertAdmitted(namespace);

        JsonNode renewed = store("mine", "kerf-webhook.kerf.svc");
        assertServed(controllers);

        assertThat(cluster.kerf().list("pods", "-l", "app.kubernetes.io/name=kerf-controller"))
                .allMatch(pod ->
                        pod.at("/status/containerStatuses/0/restartCount").asInt() == 0);
        assertThat(cluster.kerf().get("secret", "mine")).isEqualTo(renewed);
        assertThat(chart.caBundles()).containsExactly(authority);
    }

    @Test
    void theControllersOwnSecretReturnsAsTheReleases() {
        Namespace kerf = cluster.kerf();
        kerf.kubectl("annotate", "secret", "kerf-webhook", "--overwrite", "example.com/backup=never");
        JsonNode before = kerf.get("secret", "kerf-webhook");

        kerf.kubectl("delete", "secret", "kerf-webhook", "--wait=false");

        eventually(() -> {
            JsonNode after = kerf.get("secret", "kerf-webhook");
            assertThat(after.at("/data/tls.crt").asString(""))
                    .isNotEmpty()
                    .isNotEqualTo(before.at("/data/tls.crt").asString());
            assertThat(after.at("/metadata/annotations")).isEqualTo(before.at("/metadata/annotations"));
            assertThat(chart.caBundles())
                    .containsExactly(after.at("/data/ca.crt").asString());
        });
    }

    /** cert-manager does not run here. The test does what the chart's Certificate and annotation ask of it. */
    @Test
    void whatCertManagerIsAskedForIsWhatTheControllerServes(Namespace namespace) throws IOException {
        cluster.apply(STAND_IN_CRD.formatted("Certificate", "certificates"));
        cluster.apply(STAND_IN_CRD.formatted("Issuer", "issuers"));
        cluster.waitFor("crds", "--all", "--for=condition=Established");
        upgrade("--set=webhook.certManager.enabled=true");

        JsonNode wanted = cluster.kerf().get("certificate", "kerf-webhook").path("spec");
        assertThat(cluster.kerf().names("issuers"))
                .contains(wanted.at("/issuerRef/name").asString());
        store(wanted.path("secretName").asString(), wanted.at("/dnsNames/0").asString());
        chart.webhookConfigurations().forEach(this::inject);
        assertThat(cluster.get("apiservice", Chart.API_SERVICE)
                        .at("/metadata/annotations")
                        .toString())
                .contains("inject-ca-from");
        cluster.kubectl(
                "patch",
                "apiservice",
                Chart.API_SERVICE,
                "--type=merge",
                "-p",
                "{\"spec\": {\"caBundle\": \"%s\"}}".formatted(authority));

        assertServed(chart.awaitControllers());
        assertAdmitted(namespace);
        assertThat(chart.caBundles()).containsExactly(authority);
    }

    private void inject(JsonNode configuration) {
        assertThat(configuration
                        .at("/metadata/annotations/cert-manager.io~1inject-ca-from")
                        .asString())
                .isEqualTo("kerf/kerf-webhook");
        List<String> patch = IntStream.range(0, configuration.path("webhooks").size())
                .mapToObj(i -> """
                        {"op": "add", "path": "/webhooks/%d/clientConfig/caBundle", "value": "%s"}
                        """.formatted(i, authority))
                .toList();
        cluster.kubectl(
                "patch",
                configuration.path("kind").asString(),
                Kubectl.nameOf(configuration),
                "--type=json",
                "-p",
                patch.toString());
    }

    /** Issues a certificate with a new key, in PKCS#1 as cert-manager writes it. */
    private JsonNode store(String secret, String dnsName) {
        openssl("genrsa -traditional -out tls.key 2048");
        openssl("req -x509 -key tls.key -CA ca.crt -CAkey ca.key -subj /CN=kerf -out tls.crt"
                + " -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:" + dnsName);
        Namespace kerf = cluster.kerf();
        kerf.apply(kerf.kubectl(
                        "create",
                        "secret",
                        "tls",
                        secret,
                        "--cert=" + files + "/tls.crt",
                        "--key=" + files + "/tls.key",
                        "--dry-run=client",
                        "-o=yaml")
                .out());
        return kerf.get("secret", secret);
    }

    private void assertServed(List<String> controllers) throws IOException {
        String certificate = Files.readString(files.resolve("tls.crt"));
        eventually(() -> assertThat(controllers)
                .isNotEmpty()
                .allSatisfy(address -> assertThat(
                                cluster.tryExec("", List.of("openssl", "s_client", "-connect", address + ":9443"))
                                        .out())
                        .contains(certificate)));
    }

    /** The webhook for such a pod fails closed, and the visibility API has the same certificate. */
    private void assertAdmitted(Namespace namespace) {
        eventually(() -> namespace
                .tryKubectl(pod("trial", "gpu", 1), List.of("create", "--dry-run=server", "-f", "-"))
                .succeeded());
        eventually(() -> {
            // The API server's discovery has backed off while the old certificate was served. Any change ends that.
            cluster.kubectl(
                    "annotate", "apiservice", Chart.API_SERVICE, "--overwrite", "example.com/try=" + UUID.randomUUID());
            namespace.kubectl("get", "freeresources");
        });
    }

    private void upgrade(String... flags) {
        chart.helm(
                "upgrade",
                "charts/kerf",
                Stream.concat(Stream.of("--reuse-values"), Stream.of(flags)).toArray(String[]::new));
    }

    private void openssl(String arguments) {
        cluster.tryExec(
                        "",
                        Stream.concat(
                                        Stream.of("env", "-C", files.toString(), "openssl"),
                                        Stream.of(arguments.split(" ")))
                                .toList())
                .succeeded();
    }
}
