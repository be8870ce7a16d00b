package io.kerf.controller.webhook.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingWebhookConfiguration;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.kerf.controller.webhook.server.CertificateReconciler.Caller;
import io.kerf.kube.runtime.Informers;
import io.kerf.kube.runtime.WorkQueue;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows a Secret that cert-manager or the administrator keeps, and writes nothing. What cannot be served is reported,
 * and the last that could is served on.
 */
public final class SuppliedCertificate implements Supplier<ServingCertificate>, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SuppliedCertificate.class);

    private final String name;
    private final String dnsName;
    private final SharedIndexInformer<Secret> secret;
    /** Of the objects by which the API server calls the controller. */
    private final List<SharedIndexInformer<? extends HasMetadata>> callers = new ArrayList<>();

    private final WorkQueue queue;
    private final CompletableFuture<ServingCertificate> first = new CompletableFuture<>();
    private volatile Optional<ServingCertificate> latest = Optional.empty();
    private volatile String problem = "";

    public SuppliedCertificate(KubernetesClient client, String namespace, String secretName, Set<Caller> calledBy) {
        name = namespace + "/" + secretName;
        dnsName = CertificateReconciler.dnsName(namespace);
        secret = Informers.of(client.secrets().inNamespace(namespace).withName(secretName));
        if (calledBy.contains(Caller.WEBHOOKS)) {
            callers.add(Informers.of(
                    client.resources(ValidatingWebhookConfiguration.class).withName(CertificateReconciler.NAME)));
        }
        if (calledBy.contains(Caller.API_SERVICE)) {
            callers.add(Informers.of(client.resources(APIService.class).withName(CertificateReconciler.API_SERVICE)));
        }
        queue = new WorkQueue("certificate", 1, _ -> reconcile());
    }

    /** Returns once there is a certificate. */
    public SuppliedCertificate start() {
        callers.forEach(SharedIndexInformer::run);
        Informers.onChange(secret.run(), _ -> queue.add(name));
        callers.forEach(caller -> Informers.onChange(caller, _ -> queue.add(name)));
        // Time alone makes a certificate valid, or ends it.
        queue.addEvery(name, Duration.ofMinutes(1));
        queue.add(name);
        first.join();
        return this;
    }

    @Override
    public ServingCertificate get() {
        return latest.orElseGet(first::join);
    }

    /** What is wrong with the Secret, or nothing. */
    String problem() {
        return problem;
    }

    private void reconcile() {
        try {
            ServingCertificate offered = read();
            offered.checkServes(dnsName);
            // One that is out of date is better than none: without any, the controller would not start at all.
            if (latest.isEmpty()) {
                serve(offered);
            }
            offered.checkValidAt(Instant.now());
            // Nothing is lost then, and the API server may accept a chain that Java does not.
            if (!isAccepted(get())) {
                serve(offered);
            }
            checkTrusted(offered);
            serve(offered);
            problem = "";
        } catch (UnusableCertificateException e) {
            String found = String.valueOf(e.getMessage());
            if (!found.equals(problem)) {
                String meanwhile = latest.map(each -> "Serving " + each).orElse("Waiting for one");
                LOG.error("The Secret {} has no usable certificate for the webhooks: {}. {}", name, found, meanwhile);
            }
            problem = found;
        }
    }

    private boolean isAccepted(ServingCertificate certificate) {
        try {
            certificate.checkValidAt(Instant.now());
            checkTrusted(certificate);
            return true;
        } catch (UnusableCertificateException e) {
            return false;
        }
    }

    /** By the bundle that the API server has, be it the chart's or an injector's. An injector may have yet to add one. */
    private void checkTrusted(ServingCertificate certificate) throws UnusableCertificateException {
        List<String> bundles = callers.stream()
                .flatMap(caller -> caller.getStore().list().stream())
                .flatMap(SuppliedCertificate::bundles)
                .distinct()
                .toList();
        for (String bundle : bundles) {
            certificate.checkTrustedBy(Pem.certificates(
                    "the webhooks' caBundle", new String(Base64.getDecoder().decode(bundle), UTF_8)));
        }
    }

    private static Stream<String> bundles(HasMetadata caller) {
        return switch (caller) {
            case ValidatingWebhookConfiguration configuration ->
                configuration.getWebhooks().stream()
                        .flatMap(webhook ->
                                Stream.ofNullable(webhook.getClientConfig().getCaBundle()));
            case APIService service -> Stream.ofNullable(service.getSpec().getCaBundle());
            default -> Stream.empty();
        };
    }

    private ServingCertificate read() throws UnusableCertificateException {
        Secret stored = secret.getStore().getByKey(name);
        if (stored == null) {
            throw new UnusableCertificateException("it does not exist");
        }
        return Pem.read(text(stored, "tls.key"), text(stored, "tls.crt"));
    }

    private void serve(ServingCertificate identity) {
        if (!latest.equals(Optional.of(identity))) {
            LOG.info("Serving {} from the Secret {}", identity, name);
            latest = Optional.of(identity);
            first.complete(identity);
        }
    }

    private static String text(Secret secret, String key) {
        return new String(Base64.getDecoder().decode(secret.getData().getOrDefault(key, "")), UTF_8);
    }

    @Override
    public void close() {
        secret.close();
        callers.forEach(SharedIndexInformer::close);
        queue.close();
    }
}
