package io.kerf.controller.webhook.server;

import java.net.Socket;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/** Gives each TLS handshake the identity that is current when it begins. */
final class CurrentKeyManager extends X509ExtendedKeyManager {
    private final Supplier<ServingCertificate> current;

    // A handshake asks for key and certificate in two calls, and a renewal may fall between them.
    private final Map<String, ServingCertificate> bySerial = new ConcurrentHashMap<>();

    CurrentKeyManager(Supplier<ServingCertificate> current) {
        this.current = current;
    }

    @Override
    public @Nullable String chooseEngineServerAlias(String keyType, Principal[] issuers, SSLEngine engine) {
        ServingCertificate identity = current.get();
        if (!identity.certificate().getPublicKey().getAlgorithm().equals(keyType)) {
            return null;
        }
        String serial = identity.certificate().getSerialNumber().toString();
        bySerial.put(serial, identity);
        return serial;
    }

    @Override
    public X509Certificate[] getCertificateChain(String alias) {
        return bySerial.getOrDefault(alias, current.get()).chain().toArray(X509Certificate[]::new);
    }

    @Override
    public PrivateKey getPrivateKey(String alias) {
        return bySerial.getOrDefault(alias, current.get()).key();
    }

    @Override
    public @Nullable String chooseServerAlias(String keyType, Principal[] issuers, Socket socket) {
        return null;
    }

    @Override
    public @Nullable String chooseClientAlias(String[] keyTypes, Principal[] issuers, Socket socket) {
        return null;
    }

    @Override
    public String[] getServerAliases(String keyType, Principal[] issuers) {
        return new String[0];
    }

    @Override
    public String[] getClientAliases(String keyType, Principal[] issuers) {
        return new String[0];
    }
}
