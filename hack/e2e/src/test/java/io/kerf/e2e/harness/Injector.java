package io.kerf.e2e.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * A second mutating webhook, as a service mesh or a policy engine has one. It is called after Kerf's, and applies the JSON
 * patch in a pod's annotation. It runs beside the API server, since no network leads out of the cluster.
 */
public final class Injector implements AutoCloseable {
    public static final String ANNOTATION = "example.com/patch";

    private static final String PASSWORD = "injector";

    private final Cluster cluster;
    private final Process process;

    /** {@code folder} is for its key, and must be one that the node shares. */
    public Injector(Cluster cluster, Path folder) throws IOException {
        this.cluster = cluster;
        String keys = folder.resolve("keys.p12").toString();
        keytool(keys, "-genkeypair", "-keyalg", "EC", "-dname", "CN=injector", "-ext", "san=ip:127.0.0.1");
        String certificate = keytool(keys, "-exportcert", "-rfc").out();
        List<String> command = List.of(
                tool("java"),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Injector.class.getName(),
                keys);
        process = new ProcessBuilder(cluster.node("node-1").commandLine(command))
                .directory(Shell.CHECKOUT.toFile())
                .redirectError(folder.resolve("errors").toFile())
                .start();
        String port = new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8)).readLine();
        if (port == null) {
            throw new AssertionError("the injector did not start: " + Files.readString(folder.resolve("errors")));
        }
        register(port, Base64.getEncoder().encodeToString(certificate.getBytes(UTF_8)));
    }

    private void register(String port, String bundle) {
        cluster.apply("""
            apiVersion: admissionregistration.k8s.io/v1
            kind: MutatingWebhookConfiguration
            metadata: {name: mesh-injector}
            webhooks:
              - name: injector.example.com
                admissionReviewVersions: [v1]
                sideEffects: None
                clientConfig: {url: "https://127.0.0.1:%s/", caBundle: %s}
                rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
                matchConditions: [{name: annotated, expression: "object.metadata.?annotations[?'%s'].hasValue()"}]
            """.formatted(port, bundle, ANNOTATION));
    }

    @Override
    public void close() throws IOException {
        cluster.kubectl("delete", "mutatingwebhookconfiguration", "mesh-injector");
        process.getOutputStream().close();
    }

    /** Prints its port, and serves until its input ends. */
    public static void main(String[] args) throws IOException, GeneralSecurityException {
        var keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(KeyStore.getInstance(Path.of(args[0]).toFile(), PASSWORD.toCharArray()), PASSWORD.toCharArray());
        var tls = SSLContext.getInstance("TLS");
        tls.init(keys.getKeyManagers(), null, null);
        var server = HttpsServer.create(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0, "/", Injector::review);
        server.setHttpsConfigurator(new HttpsConfigurator(tls));
        server.start();
        System.out.println(server.getAddress().getPort());
        System.in.transferTo(OutputStream.nullOutputStream());
        server.stop(0);
    }

    private static void review(HttpExchange exchange) throws IOException {
        try (exchange) {
            var review = (ObjectNode)
                    JsonMapper.shared().readTree(exchange.getRequestBody().readAllBytes());
            JsonNode request = review.remove("request");
            String patch =
                    request.at("/object/metadata/annotations").path(ANNOTATION).asString();
            review.putObject("response")
                    .put("uid", request.path("uid").asString())
                    .put("allowed", true)
                    .put("patchType", "JSONPatch")
                    .put("patch", patch.getBytes(UTF_8));
            byte[] body = JsonMapper.shared().writeValueAsBytes(review);
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    private static Result keytool(String keys, String... arguments) {
        var command = new ArrayList<>(
                List.of(tool("keytool"), "-keystore", keys, "-storepass", PASSWORD, "-alias", "injector"));
        command.addAll(List.of(arguments));
        return Shell.run(command, "", Cluster.COMMAND_LIMIT).succeeded();
    }

    private static String tool(String name) {
        return Path.of(System.getProperty("java.home"), "bin", name).toString();
    }
}
