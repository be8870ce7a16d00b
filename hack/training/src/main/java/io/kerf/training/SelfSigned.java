package io.kerf.training;

import io.vertx.core.net.KeyCertOptions;
import io.vertx.core.net.PfxOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/** A key for localhost, of the kind that kubeadm makes, and the file by which a client can trust it. */
record SelfSigned(KeyCertOptions key, Path certificate) {
    private static final String NAME = "localhost";

    static SelfSigned in(Path folder) throws IOException, InterruptedException, GeneralSecurityException {
        Path store = folder.resolve("server.p12");
        List<String> command =
                new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/keytool", "-genkeypair"));
        command.addAll(List.of("-keyalg", "RSA", "-alias", NAME, "-dname", "CN=" + NAME, "-ext", "SAN=dns:" + NAME));
        command.addAll(List.of("-keystore", store.toString(), "-storepass", NAME, "-J-XX:TieredStopAtLevel=1"));
        if (new ProcessBuilder(command).inheritIO().start().waitFor() != 0) {
            throw new IOException("keytool made no key");
        }
        byte[] certificate = KeyStore.getInstance(store.toFile(), NAME.toCharArray())
                .getCertificate(NAME)
                .getEncoded();
        String pem = "-----BEGIN CERTIFICATE-----\n%s\n-----END CERTIFICATE-----\n"
                .formatted(Base64.getMimeEncoder().encodeToString(certificate));
        return new SelfSigned(
                new PfxOptions().setPath(store.toString()).setPassword(NAME),
                Files.writeString(folder.resolve("server.pem"), pem));
    }
}
